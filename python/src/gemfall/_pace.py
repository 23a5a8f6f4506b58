"""How many rounds go in a shard, whether a round takes nanoseconds or seconds."""

# Shards are short, since Dask cannot stop one that has begun, and a dead worker's is played again.
SHARD_SECONDS = 5.0
LONGEST_SHARD_SECONDS = 30.0
# One client collects every shard, so large clusters get longer ones.
SHARDS_A_SECOND = 50
# A few quick rounds may be luck.
GROWTH = 64


class Pace:
    def __init__(self) -> None:
        self._rounds_a_second = 0.0
        self._most_rounds = 0
        self._start_up_seconds = float("inf")

    def record(self, rounds: int, seconds: float) -> None:
        seconds = max(seconds, 1e-3)
        rate = rounds / seconds
        # A brief shard is mostly start-up, so it only shows that the rate is at least this.
        is_brief = seconds < max(SHARD_SECONDS / 2, 2 * self._start_up_seconds)
        self._rounds_a_second = max(rate, self._rounds_a_second) if is_brief else rate
        self._most_rounds = max(self._most_rounds, rounds)
        self._start_up_seconds = min(self._start_up_seconds, seconds)

    def rounds(self, left: int, threads: int) -> int:
        """The next shard's size, when `left` rounds are in no shard yet."""
        if not self._most_rounds:
            return 1
        # Shards shrink towards the end, so that all threads finish together.
        seconds = min(
            max(SHARD_SECONDS, threads / SHARDS_A_SECOND, 30 * self._start_up_seconds),
            max(left / self._rounds_a_second / (2 * threads), 10 * self._start_up_seconds),
            LONGEST_SHARD_SECONDS,
        )
        return max(1, min(int(seconds * self._rounds_a_second), GROWTH * self._most_rounds))
