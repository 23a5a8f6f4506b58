import json
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def binary():
    """The wheel's command, found without the package's help."""
    return Path(sysconfig.get_path("scripts"), "gemfall")


@pytest.fixture(scope="session")
def command(binary):
    """Runs the command as one process, for the results that the package must equal."""

    def run(*arguments):
        done = subprocess.run([binary, "--json", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def two_workers(tmp_path_factory):
    # Workers start in a folder of their own, where no test's files are.
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workers"))
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(two_workers):
    two_workers.wait_for_workers(2, timeout=120)
    return two_workers


@pytest.fixture(scope="session")
def until():
    """Waits for a true value. The limit only keeps a broken run from hanging."""

    def wait(condition):
        limit = time.monotonic() + 120
        while not (value := condition()):
            assert time.monotonic() < limit, "it never happened"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def jade():
    """A rules file whose path and gems are awkward to pass on."""
    path = Path("-我的 game; $HOME.toml")
    path.write_text(
        """
        name = "<翡翠>"
        [[level]]
        size = 3
        min_group = 3
        gem = [
          { name = "白玉", weight = 50, pays = [0.5, 1, 2] },
          { name = "-a, b=c", weight = 30, pays = [1, 2, 5] },
          { name = "碧玉", weight = 20, pays = [2, 5, 20] },
        ]
        """,
        encoding="utf-8",
    )
    return path
