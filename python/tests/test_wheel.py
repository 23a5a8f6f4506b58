import re
import shlex
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

import gemfall


def test_the_command_plays_verifies_and_simulates_in_an_empty_folder(binary):
    def run(*arguments):
        done = subprocess.run([binary, *arguments], capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("--version") == f"gemfall {gemfall.__version__}\n"
    session = re.search(r"^session\s+(\w+)", run("commit"), re.MULTILINE)[1]
    played = run("play", session, "--client-seed", "my words")
    anchors = shlex.split(
        played[played.index("--commitment") :].replace("\\\n", "").splitlines()[0]
    )
    run("reveal", session, "--out", "session.gfr")
    assert re.search(r"\bverified\b", run("verify", "session.gfr", *anchors))
    assert "1,000" in run("simulate", "--rounds", "1000")


def test_it_needs_neither_path_nor_the_extras():
    script = (
        "import sys; sys.modules.update(pandas=None, distributed=None); import gemfall;"
        "print(gemfall.simulate('even', rounds=12).results[0]['rounds'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env={"PATH": ""})
    assert done.stdout == b"12\n", done.stderr


def test_another_binary_can_be_chosen(binary, monkeypatch):
    calls, wrapper = Path("calls").absolute(), Path("wrapper")
    log, real = shlex.quote(str(calls)), shlex.quote(str(binary))
    wrapper.write_text(f'#!/bin/sh\necho "$1" >> {log}\nexec {real} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("GEMFALL_BINARY", "./wrapper")
    gemfall.simulate("even", rounds=2)
    assert set(calls.read_text().split()) == {"simulate", "merge"}
    monkeypatch.setenv("GEMFALL_BINARY", "./missing")
    with pytest.raises(gemfall.GemfallError, match="correct or unset it"):
        gemfall.simulate()


def test_it_is_typed():
    assert resources.files("gemfall").joinpath("py.typed").is_file()
