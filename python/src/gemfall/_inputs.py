"""Callers' arguments, as numbers and files for the command."""

import numbers
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Literal

from . import _binary
from ._errors import GemfallError

StrPath = str | os.PathLike[str]
Policy = Literal["first", "random", "greedy", "lookahead"]
#: Names for the command line, each with its file's bytes, or with None for a built-in game.
RulesFiles = list[tuple[str, bytes | None]]

# The command has these limits too, but would meet the first two only at the end of a sharded run.
MAX_ROUNDS = 2**45
NONCES = 2**53
MAX_TEXT_FILE_BYTES = 2**20


def whole(name: str, value: float, least: int, most: int) -> int:
    """Takes 1e9 as well as 1_000_000_000."""
    is_whole = isinstance(value, numbers.Integral) or (
        isinstance(value, float) and value.is_integer()
    )
    if is_whole and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise GemfallError(f"{name} is {value!r}; give a whole number from {least:,} to {most:,}")


def absolute(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path).absolute()


def read_rules(sources: Iterable[StrPath]) -> RulesFiles:
    """Reads each file once, so that later edits do not matter and workers need no copy."""
    given = [(os.fspath(source), _read(Path(source))) for source in sources]
    names = [_unread(name) if text is None else PurePath(name).name for name, text in given]
    return [
        (name if text is None or names.count(name) == 1 else f"#{number}/{name}", text)
        for number, (name, (_, text)) in enumerate(zip(names, given, strict=True), 1)
    ]


def _unread(name: str) -> str:
    """The command runs in another folder, from which a missing `../x` might lead to a file."""
    return name if len(PurePath(name).parts) < 2 else str(Path(name).absolute())


def _names_a_sheet(rules: bytes) -> bool:
    """Whether the rules take their strips from another file, which a copy of them would lack."""
    # Without its zero bytes, UTF-16 reads as ASCII.
    text = rules.replace(b"\0", b"")
    return re.search(rb"""strips["']?\s*=\s*["']""", text) is not None


def _read(path: Path) -> bytes | None:
    text = _read_file(path)
    return _binary.canonical_rules(path.absolute()) if text and _names_a_sheet(text) else text


def _read_file(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            # One byte too many, for the command to refuse.
            return file.read(MAX_TEXT_FILE_BYTES + 1)
    except (FileNotFoundError, IsADirectoryError):
        return None
    except (OSError, ValueError) as error:
        raise GemfallError(f"cannot read the rules: {error}; check the path") from None


def write_rules(rules: RulesFiles, folder: Path) -> list[str]:
    """Gives the last arguments of a command that runs in this new folder."""
    folder.mkdir()
    for name, text in rules:
        if text is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text)
    return ["--", *(name for name, _ in rules)]
