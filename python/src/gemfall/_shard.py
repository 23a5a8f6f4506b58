"""Playing one range of nonces, in a thread of this process or of a Dask worker."""

import time

from . import _binary
from ._errors import GemfallError
from ._inputs import RulesFiles, write_rules
from ._scratch import scratch_folder

#: The tally file, and the seconds that it took.
Played = tuple[bytes, float]


def play(rules: RulesFiles, flags: list[str], parent: str | None = None) -> Played:
    start = time.monotonic()
    with scratch_folder(parent) as scratch:
        folder, tally = scratch / "rules", scratch / "tally"
        own = _binary.flags(threads=1, tally=tally)
        _binary.run_quietly("simulate", [*flags, *own, *write_rules(rules, folder)], folder)
        return tally.read_bytes(), time.monotonic() - start


def play_on_worker(version: str, rules: RulesFiles, flags: list[str]) -> Played:
    """Clients of every version call this, so its name and arguments must stay."""
    from distributed import get_worker

    worker = get_worker()
    if (own := _binary.version()) != version:
        raise GemfallError(
            f"the worker {worker.address} has {own}, and this machine has {version}; "
            "install the same version on both"
        )
    # Dask clears this folder, even after a worker is killed.
    return play(rules, flags, worker.local_directory)
