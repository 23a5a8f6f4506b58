"""`gemfall.simulate`."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from . import _binary, _checkpoint
from ._errors import GemfallError
from ._inputs import MAX_ROUNDS, NONCES, Policy, StrPath, absolute, read_rules, whole, write_rules
from ._joiner import Joiner
from ._pools import open_pool
from ._results import Simulation
from ._run import Job, play
from ._scratch import scratch_folder

if TYPE_CHECKING:
    from distributed import Client

CHECKPOINT_SECONDS = 5


def simulate(
    rules: StrPath | Sequence[StrPath] = "duobao",
    *,
    level: int | str | None = None,
    rounds: int | float = 20_000_000,
    nonce: int = 0,
    server_seed: str | None = None,
    client_seed: str | None = None,
    policy: Policy | None = None,
    tally: StrPath | None = None,
    client: Client | str | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Simulation:
    """Play rounds and report what they pay, as `gemfall simulate` does.

    Args:
        rules: A rules file or the name of a built-in game, or a list of them.
        level: Play only the level with this number or name.
        rounds: How many rounds to play on each level. `1e9` will do.
        nonce: The first round's nonce.
        server_seed: 64 hex digits. By default, zeros.
        client_seed: By default, "gemfall".
        policy: How a level with moves is played. By default, "lookahead".
        tally: Save the counts to this file every few seconds. If it holds this run, go on from it.
        client: A Dask client or a scheduler's address. By default, this machine plays.
        threads: How many of this machine's cores to use. By default, all.
        progress: Whether to show a progress bar.

    Raises:
        GemfallError: For bad input, or a run that failed.
    """
    files = read_rules([rules] if isinstance(rules, str | os.PathLike) else rules)
    if not files:
        raise GemfallError("the list of rules is empty; name a file or a built-in game")
    rounds = whole("rounds", rounds, 1, MAX_ROUNDS)
    nonce = whole("nonce", nonce, 0, NONCES - rounds)
    flags = _binary.flags(
        level=level, server_seed=server_seed, client_seed=client_seed, policy=policy
    )
    checkpoint = absolute(tally)

    with open_pool(client, threads) as pool, scratch_folder() as scratch:
        # The first round is played here, so that bad input, or a file of another run, is refused
        # before any worker has started.
        head, folder = checkpoint or scratch / "head", scratch / "rules"
        played = min(max(_checkpoint.rounds_in(head), 1), rounds)
        own = _binary.flags(nonce=nonce, rounds=played, threads=threads, tally=head)
        begun = _binary.run("simulate", [*flags, *own, *write_rules(files, folder)], folder)
        joiner = Joiner(scratch / "shards", nonce)
        joiner.add(range(nonce, nonce + played), head.read_bytes())

        def save() -> float:
            if checkpoint:
                _checkpoint.replace(checkpoint, joiner.joined().read_bytes())
            return time.monotonic()

        job = Job(files, flags, len(begun["results"]), range(nonce, nonce + rounds), joiner)
        saved = time.monotonic()
        try:
            with closing(play([job], pool, progress)) as shards:
                for _ in shards:
                    if time.monotonic() - saved > CHECKPOINT_SECONDS:
                        saved = save()
        finally:
            save()
        output = _binary.run("merge", [str(joiner.joined())])
        return Simulation(
            results=output["results"],
            journeys=output.get("journeys", []),
            warnings=output["warnings"],
            server_seed=output["server_seed"],
            client_seed=output["client_seed"],
            _tally=joiner.joined().read_bytes(),
        )
