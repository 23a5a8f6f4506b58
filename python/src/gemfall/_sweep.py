"""`gemfall.sweep`."""

from __future__ import annotations

from collections import deque
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _binary
from ._configs import Configs, Rows, Vary, expand
from ._inputs import MAX_ROUNDS, Policy, StrPath, whole
from ._joiner import Joiner
from ._pools import open_pool
from ._results import Sweep
from ._run import Job, play
from ._scratch import scratch_folder

if TYPE_CHECKING:
    from distributed import Client

# Well within what a tally file holds. Each chunk plays the baseline again, to be paired with it.
CONFIGS_A_CHUNK = 50


def sweep(
    rules: StrPath = "duobao",
    *,
    level: int | str | None = None,
    vary: Vary | None = None,
    configs: Rows | None = None,
    rounds: int | float = 10_000_000,
    server_seed: str | None = None,
    client_seed: str | None = None,
    policy: Policy | None = None,
    client: Client | str | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Compare sets of weights with the rules as they are, as `gemfall sweep` does.

    Args:
        rules: A rules file or the name of a built-in game.
        level: The level's number or name, if the game has several.
        vary: Each gem's weights, as `{"ruby": [26, 28], "beryl": "20..30:5"}`. Several make a grid.
        configs: In place of `vary`: a DataFrame, a list of dicts or a CSV file, with a row for
            each config, a column for each gem to change, and perhaps a `name`.
        rounds: How many rounds each config plays. `1e9` will do.
        server_seed: 64 hex digits. By default, zeros.
        client_seed: By default, "gemfall".
        policy: How a level with moves is played. By default, "lookahead".
        client: A Dask client or a scheduler's address. By default, this machine plays.
        threads: How many of this machine's cores to use. By default, all.
        progress: Whether to show a progress bar.

    Raises:
        GemfallError: For bad input, or a run that failed.
    """
    rounds = whole("rounds", rounds, 2, MAX_ROUNDS)
    seeds = _binary.flags(server_seed=server_seed, client_seed=client_seed, policy=policy)
    outputs = []
    with open_pool(client, threads) as pool, scratch_folder() as scratch:
        plan = expand(rules, vary, configs, seeds + _binary.flags(level=level), scratch)
        chunks = deque(_chunks(plan, rounds, seeds, scratch))
        with closing(play([job for chunk in chunks for job in chunk], pool, progress)) as shards:
            for _ in shards:
                while chunks and not any(job.unjoined for job in chunks[0]):
                    outputs.append(_compare(chunks.popleft()))

    results = outputs[0]["results"][:1] + [row for each in outputs for row in each["results"][1:]]
    return Sweep(
        results=[{**row, "label": label} for row, label in zip(results, plan.labels, strict=True)],
        warnings=list(dict.fromkeys(text for each in outputs for text in each["warnings"])),
        server_seed=outputs[0]["server_seed"],
        client_seed=outputs[0]["client_seed"],
    )


def _chunks(plan: Configs, rounds: int, seeds: list[str], scratch: Path) -> list[list[Job]]:
    """A job for each batch. These are the command's own cuts, on which its intervals depend."""
    batches = min(plan.batches, rounds)
    edges = [rounds * batch // batches for batch in range(batches + 1)]
    flags, chunks = seeds + _binary.flags(level=plan.level), []
    for first in range(1, len(plan.rules), CONFIGS_A_CHUNK):
        rules = plan.rules[:1] + plan.rules[first : first + CONFIGS_A_CHUNK]
        jobs = []
        for start, stop in pairwise(edges):
            joiner = Joiner(scratch / f"{first}-{start}", start)
            jobs.append(Job(rules, flags, len(rules), range(start, stop), joiner))
        chunks.append(jobs)
    return chunks


def _compare(batches: list[Job]) -> dict[str, Any]:
    tallies = [job.joiner.joined() for job in batches]
    output = _binary.run("merge", ["--paired", *map(str, tallies)])
    for tally in tallies:
        tally.unlink()
    return output
