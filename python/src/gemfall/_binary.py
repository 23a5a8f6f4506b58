"""Finding and running the `gemfall` command."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any

from ._errors import GemfallError
from ._interrupts import uninterrupted


def find() -> Path:
    if chosen := os.environ.get("GEMFALL_BINARY"):
        if found := shutil.which(chosen):
            return Path(found).absolute()
        raise GemfallError(f"GEMFALL_BINARY is {chosen}, which is no program; correct or unset it")
    for path in _installed():
        if path.is_file():
            return path.resolve()
    raise GemfallError(
        "the gemfall command is missing; install the package again, or set GEMFALL_BINARY"
    )


def _installed() -> Iterator[Path]:
    """PATH is no guide: a notebook's may lack this environment, or lead to another version."""
    # `pip install --target` moves the command without correcting the record of files.
    yield Path(__file__).parent.parent / "bin" / "gemfall"
    for file in metadata.files("gemfall") or ():
        if file.name in ("gemfall", "gemfall.exe"):
            yield Path(file.locate())


def version() -> str:
    return _run(["--version"], None)[0].strip()


def run(command: str, arguments: Sequence[str], folder: Path | None = None) -> dict[str, Any]:
    """The command's JSON, with `warnings` from its standard error if the JSON has none."""
    printed, notes = _run([command, "--json", *arguments], folder)
    output: dict[str, Any] = json.loads(printed)
    lines = (line.partition("warning: ") for line in notes.splitlines())
    output.setdefault("warnings", [text for before, _, text in lines if text and not before])
    return output


def canonical_rules(path: Path) -> bytes:
    """The rules as one text, with the strips of any sheet written out."""
    return _run(["check", "--canonical", "--", str(path)], None)[0].encode()


def run_quietly(command: str, arguments: Sequence[str], folder: Path) -> None:
    _run([command, "--quiet", *arguments], folder)


def flags(**values: object) -> list[str]:
    """Joined by `=`, so that a value which starts with `-` is still a value."""
    given = ((name, value) for name, value in values.items() if value is not None)
    return [f"--{name.replace('_', '-')}={value}" for name, value in given]


def _start(arguments: Sequence[str], folder: Path | None) -> subprocess.Popen[str]:
    binary = find()
    # Jupyter forces colour on its child processes.
    environment = {**os.environ, "NO_COLOR": "1"}
    environment.pop("GEMFALL_LEDGER", None)
    try:
        return subprocess.Popen(
            [binary, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise GemfallError(f"cannot run {binary}: {error}; check it and the arguments") from None
    except ValueError as error:
        raise GemfallError(f"an argument is not plain text: {error}; retype it") from None


def _stop(process: subprocess.Popen[str]) -> None:
    """On Ctrl-C, `subprocess.run` would neither let it tidy up nor wait for its end."""
    if process.poll() is None:
        process.terminate()
        process.communicate()


def _run(arguments: Sequence[str], folder: Path | None) -> tuple[str, str]:
    with ExitStack() as cleanup:
        # An interrupt between these two steps would leave the command running.
        with uninterrupted():
            process = cleanup.enter_context(_start(arguments, folder))
            cleanup.callback(_stop, process)
        output, notes = process.communicate()
    if process.returncode == 0:
        return output, notes
    # A stopped run may have saved some of its rounds, which must never pass for all of them.
    _, is_refusal, message = notes.partition("error: ")
    if process.returncode == 2 and is_refusal:
        raise GemfallError(message.partition("\n\nFor more information")[0].strip())
    raise GemfallError(
        f"gemfall was stopped with exit code {process.returncode}; run it again\n{notes}".strip()
    )
