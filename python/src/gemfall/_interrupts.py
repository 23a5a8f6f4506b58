"""Making Ctrl-C take effect: never in the middle of a short step, and never lost."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def _intercepted(intercept: Callable[[Callable[[], object]], None]) -> Iterator[None]:
    """Within the block, Ctrl-C calls `intercept` with a function that runs the usual handler."""
    handler = signal.getsignal(signal.SIGINT)
    # Python runs handlers on the main thread alone.
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    signal.signal(signal.SIGINT, lambda number, frame: intercept(partial(handler, number, frame)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt that arrives within the block takes effect at its end."""
    postponed: list[Callable[[], object]] = []
    try:
        with _intercepted(postponed.append):
            yield
    finally:
        if postponed:
            postponed[0]()


@contextmanager
def remembered_interrupts() -> Iterator[Callable[[], None]]:
    """Gives a function that raises `KeyboardInterrupt` again if one was raised within the block.

    Python discards an exception in a `__del__` method, and each of Dask's futures has one.
    """
    raised = False

    def remember(handle: Callable[[], object]) -> None:
        nonlocal raised
        try:
            handle()
        except KeyboardInterrupt:
            raised = True
            raise

    def raise_again() -> None:
        if raised:
            raise KeyboardInterrupt

    with _intercepted(remember):
        yield raise_again
