"""A child process on Linux, with a pipe each way.

Invariant: the child never returns into its parent's code. A fork needs no imports and does
not run the user's script again; `multiprocessing` could make one, but takes 15 ms to import.
"""

import fcntl
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

_PIPE_BYTES = 1 << 20  # so that a child seldom waits for its parent to read
_LENGTH_BYTES = 8


class Channel:
    """One end of the pipes. It raises `EOFError` or `OSError` once the other is closed."""

    def __init__(self, reading: int, writing: int) -> None:
        self.reading = reading
        self._writing = writing
        with suppress(PermissionError):  # the user's pipes have had their quota
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def send_bytes(self, data: bytes) -> None:
        for part in (len(data).to_bytes(_LENGTH_BYTES), data):
            left = memoryview(part)
            while left:
                left = left[os.write(self._writing, left) :]

    def recv_bytes(self) -> bytearray:
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES)))

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        left = memoryview(data)
        while left:
            count = os.readv(self.reading, [left])
            if not count:
                raise EOFError
            left = left[count:]
        return data

    def close(self) -> None:
        os.close(self.reading)
        os.close(self._writing)


class Child:
    """Runs `serve` on its end of the channel, with those of its `siblings` closed."""

    def __init__(self, serve: Callable[[Channel], None], siblings: list["Child"]) -> None:
        down, up = os.pipe(), os.pipe()
        self.channel = Channel(up[0], down[1])
        theirs = Channel(down[0], up[1])
        self._status: int | None = None
        parent = os.getpid()
        try:
            self._pid = os.fork()
            if not self._pid:
                for child in [self, *siblings]:
                    child.channel.close()
                serve(theirs)
        except Exception as error:
            if os.getpid() == parent:
                self.channel.close()
                raise
            sys.excepthook(type(error), error, error.__traceback__)
        finally:
            if os.getpid() != parent:
                os._exit(1)
            theirs.close()

    def kill(self) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def join(self) -> int:
        """Return its exit status, or minus the signal that ended it."""
        if self._status is None:
            try:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            except ChildProcessError:  # the program that embeds us ignores SIGCHLD
                self._status = 1
        return self._status


def may_have_children() -> bool:
    return True


def ready(children: list[Child], block: bool) -> list[Child]:
    """Return those that have sent something, or have ended."""
    by_pipe = {child.channel.reading: child for child in children}
    poll = select.poll()
    for pipe in by_pipe:
        poll.register(pipe, select.POLLIN)
    return [by_pipe[pipe] for pipe, _ in poll.poll(None if block else 0)]
