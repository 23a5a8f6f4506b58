import pytest

from gemfall._pace import LONGEST_SHARD_SECONDS, SHARD_SECONDS, Pace

START_UP_SECONDS = 0.02


def shard_seconds(rounds, rounds_a_second, threads):
    """How long each shard of a run would take, by a clock that is only arithmetic."""
    pace, seconds = Pace(), []
    while rounds:
        size = min(pace.rounds(rounds, threads), rounds)
        seconds.append(START_UP_SECONDS + size / rounds_a_second)
        pace.record(size, seconds[-1])
        rounds -= size
    return seconds


@pytest.mark.parametrize("rounds_a_second", [20, 500, 20_000_000])
def test_shards_are_short_and_few_at_any_speed(rounds_a_second):
    seconds = shard_seconds(120 * rounds_a_second, rounds_a_second, threads=2)
    assert max(seconds) <= SHARD_SECONDS + 0.1
    assert len(seconds) * START_UP_SECONDS < 0.02 * 120
    assert seconds[-1] < SHARD_SECONDS / 3


@pytest.mark.parametrize("threads", [8, 256, 1000])
def test_a_trillion_rounds_do_not_flood_the_client(threads):
    seconds = shard_seconds(10**12, 20_000_000, threads)
    assert max(seconds) <= LONGEST_SHARD_SECONDS
    assert len(seconds) < 20_000
