"""What Dask costs: the command alone on two threads, against two workers of one thread each."""

import argparse
import json
import subprocess
import sys
import time

import dask
from distributed import Client, LocalCluster

import gemfall
from gemfall import _binary

TARGET = 0.10
LEAN = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "500ms"}


def alone(rules: str, rounds: int) -> tuple[list[dict[str, object]], float]:
    command = [_binary.find(), "simulate", "--json", "--threads=2", f"--rounds={rounds}"]
    start = time.perf_counter()
    output = subprocess.run([*command, "--", rules], stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output)["results"], time.perf_counter() - start


def rounds_for(rules: str, seconds: float) -> int:
    rounds = 1000
    while (took := alone(rules, rounds)[1]) < min(seconds / 4, 2):
        rounds *= 3
    return int(rounds * seconds / took)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of each run (default: 60)")
    parser.add_argument("--rules", default="duobao")
    parser.add_argument("--lean", action="store_true", help=f"configure Dask with {LEAN}")
    arguments = parser.parse_args()

    rounds = rounds_for(arguments.rules, arguments.seconds)
    expected, alone_seconds = alone(arguments.rules, rounds)
    start = time.perf_counter()
    with (
        dask.config.set(LEAN if arguments.lean else {}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        ready = time.perf_counter()
        run = gemfall.simulate(arguments.rules, rounds=rounds, client=client)
        dask_seconds = time.perf_counter() - ready
    if run.results != expected:
        sys.exit("the cluster's result differs from the command's")
    # A shared machine's speed drifts, so the command runs on both sides of the cluster.
    alone_seconds = (alone_seconds + alone(arguments.rules, rounds)[1]) / 2

    settings = "lean" if arguments.lean else "default"
    ratio = dask_seconds / alone_seconds
    print(
        f"{arguments.rules}, {rounds:,} rounds a level, Dask's {settings} settings, equal results"
    )
    print(f"the command, two threads  {alone_seconds:.2f} s")
    print(f"Dask, two workers         {dask_seconds:.2f} s, after {ready - start:.2f} s to start")
    print(f"ratio {ratio:.3f}: overhead {ratio - 1:+.1%}, target under {TARGET:.0%}")
    return 0 if ratio - 1 < TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
