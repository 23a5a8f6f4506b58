"""Cutting ranges of nonces into shards, and keeping a pool supplied with them."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from . import _binary
from ._inputs import RulesFiles
from ._interrupts import remembered_interrupts
from ._joiner import Joiner
from ._pace import Pace
from ._pools import Future, Pool


@dataclass(frozen=True, eq=False)
class Job:
    """Rounds that make one tally."""

    rules: RulesFiles
    flags: list[str]
    #: How many levels play each nonce, over all the rules.
    levels: int
    nonces: range
    joiner: Joiner

    @property
    def unjoined(self) -> range:
        return range(self.joiner.end, self.nonces.stop)


def play(jobs: Sequence[Job], pool: Pool, progress: bool) -> Generator[None]:
    """Yields after each shard has gone to its joiner. Closing it cancels the rest."""
    with warnings.catch_warnings():
        # Without ipywidgets a notebook gets a bar of text, which is no cause for a warning.
        warnings.filterwarnings("ignore", "IProgress not found")
        from tqdm.auto import tqdm

    total = sum(len(job.nonces) * job.levels for job in jobs)
    pace, left = Pace(), sum(len(job.unjoined) * job.levels for job in jobs)
    shards = _cut(jobs, left, pace, pool)
    running: dict[Future, tuple[Job, range]] = {}
    done: SimpleQueue[Future] = SimpleQueue()
    bar = tqdm(
        total=total,
        initial=total - left,
        unit=" rounds",
        unit_scale=True,
        smoothing=0,
        disable=not progress,
    )
    try:
        with remembered_interrupts() as raise_lost_interrupt:
            while True:
                raise_lost_interrupt()
                # One shard waits behind each that plays. Later ones are cut once the pace is known.
                has_room = done.empty() and len(running) < 2 * pool.threads()
                if has_room and (shard := next(shards, None)):
                    job, nonces = shard
                    flags = _binary.flags(nonce=nonces.start, rounds=len(nonces))
                    future = pool.submit(job.rules, job.flags + flags)
                    running[future] = shard
                    future.add_done_callback(done.put)
                    continue
                if not running:
                    return
                try:
                    future = done.get(timeout=1)
                except Empty:
                    bar.refresh()
                    continue
                tally, seconds = pool.result(future)
                job, nonces = running.pop(future)
                pace.record(len(nonces) * job.levels, seconds)
                job.joiner.add(nonces, tally)
                bar.update(len(nonces) * job.levels)
                yield
    finally:
        bar.close()
        pool.cancel(list(running))


def _cut(jobs: Sequence[Job], left: int, pace: Pace, pool: Pool) -> Iterator[tuple[Job, range]]:
    for job in jobs:
        rest = job.unjoined
        while rest:
            most = max(1, pace.rounds(left, pool.threads()) // job.levels)
            # Equal parts leave no sliver at the end of a job.
            size = len(rest) // -(-len(rest) // most)
            yield job, rest[:size]
            rest, left = rest[size:], left - size * job.levels
