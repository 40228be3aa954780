"""Holding back Ctrl-C and other requests to end, while files are half written.

Invariant: a signal is only delayed. Its own handler runs once the block has been left.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def held_back() -> Iterator[list[int]]:
    """Yield the list to which signals are added as they arrive."""
    arrived: list[int] = []

    def deliver() -> None:
        for number in dict.fromkeys(arrived):
            signal.raise_signal(number)

    with ExitStack() as restore:
        restore.callback(deliver)
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in _ENDINGS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    previous = signal.signal(number, lambda held, _: arrived.append(held))
                    restore.callback(signal.signal, number, previous)
        yield arrived
