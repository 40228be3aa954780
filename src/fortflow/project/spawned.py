"""A child process where forking is unsafe or impossible. It offers what `forked` does."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection as Channel
from multiprocessing.connection import wait

__all__ = ["Channel", "Child", "may_have_children", "ready"]


class Child:
    def __init__(self, serve: Callable[[Channel], None], siblings: list["Child"]) -> None:
        context = multiprocessing.get_context("spawn")
        self.channel, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs,), daemon=True)
        with theirs:
            self._process.start()

    def kill(self) -> None:
        self._process.kill()

    def join(self) -> int:
        self._process.join()
        return self._process.exitcode or 0


def may_have_children() -> bool:
    return not multiprocessing.current_process().daemon


def ready(children: list[Child], block: bool) -> list[Child]:
    channels = wait([child.channel for child in children], None if block else 0)
    return [child for child in children if child.channel in channels]
