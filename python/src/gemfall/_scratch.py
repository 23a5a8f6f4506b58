"""Temporary folders."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    """Absolute even if TMPDIR is not, since commands run in other folders."""
    with TemporaryDirectory(prefix="gemfall-", dir=parent) as folder:
        yield Path(folder).absolute()
