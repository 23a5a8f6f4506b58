import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_run(capsys):
    page = PAGE.read_text(encoding="utf-8")
    blocks = re.findall(r"^```python(.*?)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    names = {}
    for mark, code in blocks:
        compiled = compile(code, PAGE, "exec")
        if mark == " tested":
            exec(compiled, names)
        else:
            assert "SLURMCluster" in code
    assert "heart=22 crown=12" in capsys.readouterr().out
    assert {path.name for path in Path().iterdir()} == {"report.html", "par.xlsx", "run.tally"}
