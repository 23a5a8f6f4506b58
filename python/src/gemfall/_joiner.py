"""Joining shards that arrive in any order, a few at a time, with `gemfall merge`."""

from pathlib import Path

from . import _binary

FILES_A_MERGE = 100


class Joiner:
    def __init__(self, folder: Path, first_nonce: int) -> None:
        folder.mkdir()
        self._folder = folder
        #: The first nonce that is missing.
        self.end = first_nonce
        self._adjoining: list[Path] = []
        self._early: dict[int, tuple[int, Path]] = {}

    def add(self, nonces: range, tally: bytes) -> None:
        path = self._folder / f"{nonces.start}-{nonces.stop}"
        path.write_bytes(tally)
        self._early[nonces.start] = (nonces.stop, path)
        while self.end in self._early:
            self.end, path = self._early.pop(self.end)
            self._adjoining.append(path)
            if len(self._adjoining) >= FILES_A_MERGE:
                self.joined()

    def joined(self) -> Path:
        """A tally file of all rounds up to `end`."""
        if len(parts := self._adjoining) > 1:
            whole = self._folder / f"to-{self.end}"
            names = [part.name for part in parts]
            _binary.run("merge", [*_binary.flags(tally=whole), *names], self._folder)
            self._adjoining = [whole]
            for part in parts:
                part.unlink()
        return self._adjoining[0]
