"""The caller's tally file."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

from . import _binary
from ._errors import GemfallError


def rounds_in(tally: Path) -> int:
    """Of its longest level: the command may have been stopped with the others behind."""
    if tally.exists() and not tally.is_file():
        raise GemfallError(f"{tally} is not a plain file; name another for the tally")
    if not tally.exists() or tally.stat().st_size == 0:
        return 0
    return max(int(level["rounds"]) for level in _binary.run("merge", [str(tally)])["results"])


def replace(tally: Path, counts: bytes) -> None:
    """All at once, so that a client that dies leaves the old counts or the new."""
    tally = tally.resolve()
    draft = tally.with_name(f".gemfall-{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if tally.exists():
                shutil.copymode(tally, draft)
            file.write(counts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(tally)
    except OSError as error:
        raise GemfallError(f"cannot write {tally}: {error}; check its folder and disk") from None
    finally:
        draft.unlink(missing_ok=True)
