import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

import gemfall
from gemfall import GemfallError


def freeze_a_shard(workers):
    """A worker and its stopped command, whose shard therefore cannot have been returned."""
    for worker in workers:
        for child in worker.children():
            with suppress(psutil.NoSuchProcess):
                if "simulate" in child.cmdline():
                    child.suspend()
                    while (status := child.status()) not in ("stopped", "zombie"):
                        pass
                    if status == "stopped":
                        return worker, child
    return None


@pytest.fixture
def mid_run(client, until):
    """Starts a call, and gives its future with a worker that is in the middle of a shard."""
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    shards = []

    def transitions():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.transition_counter)

    def start(call, *arguments, **options):
        before = transitions()
        future = background.submit(call, *arguments, **{"client": client, **options})
        # Far enough in for several shards to be back.
        until(lambda: transitions() > before + 40 or future.done())
        frozen = until(lambda: freeze_a_shard(workers) or future.done())
        assert not future.done(), future.result()
        shards.append(frozen[1])
        return future, *frozen

    with ThreadPoolExecutor(1) as background:
        yield start
        for shard in shards:
            with suppress(psutil.NoSuchProcess):
                shard.kill()


def test_a_killed_worker_changes_no_bit(mid_run, client, command):
    future, worker, _ = mid_run(gemfall.simulate, "duobao", rounds=4_000_001, tally="run")
    worker.kill()
    run = future.result()
    expected = command("simulate", "--rounds=4000001", "--threads=1")
    assert (run.results, run.journeys) == (expected["results"], expected["journeys"])
    assert command("merge", "run")["results"] == expected["results"]
    assert worker.pid not in client.run(os.getpid, on_error="ignore").values()


def test_a_killed_worker_changes_no_bit_of_a_sweep(mid_run, command):
    future, worker, _ = mid_run(gemfall.sweep, "reels", vary={"heart": [18, 22]}, rounds=200_003)
    worker.kill()
    expected = command("sweep", "reels", "--vary=heart=18,22", "--rounds=200003", "--threads=1")
    assert future.result().results == expected["results"]


def test_a_stopped_shard_is_retried_and_edited_rules_do_not_matter(mid_run, command, jade):
    expected = command("simulate", "--rounds=6M", "--", jade)
    future, _, shard = mid_run(gemfall.simulate, jade, rounds=6e6)
    jade.write_text("no rules")
    shard.terminate()
    shard.resume()
    assert future.result().results == expected["results"]


def test_a_closed_client_ends_the_run(mid_run, client):
    own = Client(client.cluster, set_as_default=False)
    future, _, shard = mid_run(gemfall.simulate, rounds=1e12, client=own)
    own.close()
    shard.resume()
    with pytest.raises(GemfallError, match=r"run it again|see its logs"):
        future.result()
    with pytest.raises(GemfallError, match="closed"):
        gemfall.simulate(client=own)


def test_an_address_will_do(client, command):
    run = gemfall.simulate("even", rounds=5000, client=client.scheduler.address)
    assert run.results == command("simulate", "even", "--rounds=5000")["results"]
    with pytest.raises(GemfallError, match="leave out `threads`"):
        gemfall.simulate(client=client, threads=2)


def test_a_worker_of_another_version_is_named(client):
    other = Path("other").absolute()
    other.write_text("#!/bin/sh\necho gemfall 0.0.1\n")
    other.chmod(0o755)
    client.run(lambda: os.environ.update(GEMFALL_BINARY=str(other)))
    try:
        with pytest.raises(GemfallError, match=r"worker tcp://\S+ has gemfall 0\.0\.1, and this"):
            gemfall.simulate(rounds=10, client=client)
    finally:
        client.run(lambda: os.environ.pop("GEMFALL_BINARY"))


def test_a_worker_without_the_package_is_explained(client):
    client.run(lambda: sys.modules.update({"gemfall._shard": None}))
    try:
        with pytest.raises(GemfallError, match=r"install gemfall \S+ on every worker"):
            gemfall.simulate(rounds=10, client=client)
    finally:
        client.run(lambda: sys.modules.pop("gemfall._shard"))
