"""Where shards are played: this machine's cores, or a Dask cluster."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from . import _binary, _shard
from ._errors import GemfallError, missing_extra
from ._inputs import RulesFiles, whole
from ._interrupts import uninterrupted

if TYPE_CHECKING:
    from distributed import Client

# For a shard whose process is stopped. Dask counts dead workers apart, as `allowed-failures`.
RETRIES = 3


class Future(Protocol):
    """What Dask's futures share with the standard library's."""

    def add_done_callback(self, callback: Callable[[Any], object], /) -> object: ...
    def result(self) -> _shard.Played: ...
    def cancel(self) -> object: ...


class Local:
    def __init__(self, executor: ThreadPoolExecutor, threads: int) -> None:
        self._executor, self._threads = executor, threads

    def threads(self) -> int:
        return self._threads

    def submit(self, rules: RulesFiles, flags: list[str]) -> Future:
        # An executor that is interrupted while it starts a thread never waits for that thread.
        with uninterrupted():
            return self._executor.submit(_shard.play, rules, flags)

    def result(self, future: Future) -> _shard.Played:
        return future.result()

    def cancel(self, futures: list[Future]) -> None:
        for future in futures:
            future.cancel()


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._version = client, _binary.version()
        self._threads, self._counted = 0, float("-inf")

    def threads(self) -> int:
        """Workers come and go, and there may be none yet."""
        if time.monotonic() - self._counted > 1:
            with self._explained():
                self._threads = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
        return max(self._threads, 1)

    def submit(self, rules: RulesFiles, flags: list[str]) -> Future:
        # Nested, so that it is pickled by value: the scheduler then needs no gemfall, and a worker
        # without it fails the task in place of failing to read the message.
        def task(*arguments: object) -> Any:
            return import_module("gemfall._shard").play_on_worker(*arguments)

        # A key of its own, so that cancelling one run leaves an equal one alone.
        key = f"gemfall-{uuid.uuid4().hex}"
        with self._explained():
            return self._client.submit(task, self._version, rules, flags, key=key, retries=RETRIES)

    def result(self, future: Future) -> _shard.Played:
        with self._explained():
            return future.result()

    def cancel(self, futures: list[Future]) -> None:
        # Without its client, the scheduler drops them itself.
        if self._client.status == "running":
            self._client.cancel(futures)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            # A call to a client that is closing may never return.
            if self._client.status != "running":
                raise CancelledError
            yield
        except GemfallError:
            raise
        except ImportError as error:
            raise GemfallError(
                f"a worker cannot import gemfall: {error}; install {self._version} on every worker"
            ) from None
        except CancelledError as error:
            raise GemfallError(
                "the run was cancelled on the cluster, or its scheduler is gone; run it again"
            ) from error
        except Exception as error:
            raise GemfallError(f"the cluster failed: {error!r}; see its logs") from error


Pool = Local | Cluster


@contextmanager
def open_pool(client: Client | str | None, threads: int | None) -> Iterator[Pool]:
    with ExitStack() as stack:
        if client is None:
            threads = _cores() if threads is None else whole("threads", threads, 1, 1024)
            executor = ThreadPoolExecutor(threads)
            try:
                yield Local(executor, threads)
            finally:
                # Shards are short, and a second Ctrl-C must not leave their processes running.
                with uninterrupted():
                    executor.shutdown(cancel_futures=True)
        elif threads is None:
            yield Cluster(_connect(client, stack))
        else:
            raise GemfallError("a cluster plays on all its workers' threads; leave out `threads`")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _connect(client: Client | str, stack: ExitStack) -> Client:
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("dask") from error

    if isinstance(client, str) and client:
        try:
            connected: Client = stack.enter_context(Client(client, set_as_default=False))
        except (OSError, ValueError) as error:
            raise GemfallError(
                f"cannot reach a Dask scheduler at {client}: {error}; check the address"
            ) from error
        return connected
    if not isinstance(client, Client):
        raise GemfallError(f"client is {client!r}; give a Dask Client or a scheduler's address")
    if client.asynchronous or client.status != "running":
        raise GemfallError("the Dask client is closed or asynchronous; give an open, blocking one")
    return client
