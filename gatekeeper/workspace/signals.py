"""Holding back Ctrl-C and its kin while something must not be cut in two."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def held_back() -> Iterator[list[int]]:
    """The list gets the signals that came meanwhile. What to do about them is up to the caller."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():  # no other thread is ever interrupted
        yield received
        return
    earlier = {}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            earlier[number] = signal.signal(number, lambda came, _: received.append(came))
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
