import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import gemfall

SCRIPT = """
import signal, sys, gemfall
signal.signal(signal.SIGINT, signal.default_int_handler)
gemfall._simulate.CHECKPOINT_SECONDS = 0
try:
    gemfall.simulate("even", rounds=1e12, tally="run", client=sys.argv[1] or None, progress=False)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("on_dask", "stop"), [(False, signal.SIGINT), (True, signal.SIGINT), (True, signal.SIGKILL)]
)
def test_a_stopped_run_leaves_no_process_and_can_go_on(client, command, until, on_dask, stop):
    def saved():
        return command("merge", "run")["results"][0]["rounds"] if Path("run").exists() else 0

    arguments = [sys.executable, "-c", SCRIPT, client.scheduler.address if on_dask else ""]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, env={**os.environ, "TMPDIR": "."}, **pipes) as script:
        try:
            until(lambda: saved() > 100 or script.poll() is not None)
            assert script.poll() is None
            script.send_signal(stop)
            if stop == signal.SIGINT:
                assert script.stdout.readline() == "interrupted\n"
                assert psutil.Process(script.pid).children() == []
                assert list(Path().iterdir()) == [Path("run")]
            workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
            until(lambda: not any(client.processing().values()))
            until(lambda: not any(worker.children() for worker in workers))
        finally:
            script.kill()

    rounds = saved() + 1000
    run = gemfall.simulate("even", rounds=rounds, tally="run", client=client)
    assert run.results == command("simulate", "even", f"--rounds={rounds}")["results"]


@pytest.mark.parametrize(
    ("module", "step"), [(subprocess.Popen, "__init__"), (os, "mkdir"), (os, "unlink")]
)
def test_an_interrupt_at_the_worst_moment_leaves_nothing(monkeypatch, module, step):
    def then_interrupt(*arguments, **named):
        result = real(*arguments, **named)
        signal.raise_signal(signal.SIGINT)
        return result

    real, children = getattr(module, step), psutil.Process().children()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(tempfile, "tempdir", ".")
            patch.setattr(module, step, then_interrupt)
            with pytest.raises(KeyboardInterrupt):
                gemfall.simulate("even", rounds=1000, progress=False)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert psutil.Process().children() == children
    assert list(Path().iterdir()) == []


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_within_a_destructor_is_not_lost(monkeypatch):
    class Interrupting:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(gemfall._pace.Pace, "record", lambda *_: Interrupting())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            gemfall.simulate("even", rounds=1000, progress=False)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
