"""Temporary folders."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ._interrupts import uninterrupted


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    """Absolute even if TMPDIR is not, since commands run in other folders."""
    with ExitStack() as cleanup:
        with uninterrupted():
            folder = TemporaryDirectory(prefix="gemfall-", dir=parent)
            cleanup.callback(_remove, folder)
        yield Path(folder.name).absolute()


def _remove(folder: TemporaryDirectory[str]) -> None:
    with uninterrupted():
        folder.cleanup()
