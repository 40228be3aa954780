"""Compares what compiles before a change with what compiles after it.

Invariant: each changed file, and each that depends on one, either compiles before and after in
all the ways of its build, or is named in the verdict.
"""

import os
import re
from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from fortflow.project.program import Program
from fortflow.project.summaries import Note
from fortflow.project.verification.building import Building, Built
from fortflow.project.verification.calls import OPENACC, OPENMP, Call, Calls
from fortflow.project.verification.order import Order
from fortflow.source import lines

_DIRECTIVES = {OPENMP: lines.OPENMP | lines.SENTINEL, OPENACC: lines.OPENACC}


class Verdict(NamedTuple):
    broken: list[Note]  # the errors that the change brings, at lines of the new texts
    unverified: dict[str, str]  # by file, the reason


def verify(before: Program, after: Program, changed: list[str]) -> Verdict:
    """It stops at the first way of building in which something breaks."""
    return _Verifier(before, after, changed).verdict()


class _Verifier:
    def __init__(self, before: Program, after: Program, changed: list[str]) -> None:
        self._before, self._after, self._changed = before, after, changed
        old, new = before.compiled_with(changed), after.compiled_with(changed)
        self._old, self._new = Order(new | old), Order(old | new)
        orders = (self._old, self._new)
        self._affected = list({path: None for each in orders for path in each.dependents(changed)})
        self._hidden = {m for each in orders for path in self._affected for m in each.modules[path]}
        self._ways = cache(before.ways)
        files = self._new.files
        self._calls = Calls([files[path][0].build for path in [*self._affected, *files]])
        self._verdict = Verdict([], {})

    def verdict(self) -> Verdict:
        ways = {path: len(self._ways(self._new.files[path][0].real)) for path in self._affected}
        for directives in ["", *filter(self._needs_directives, _DIRECTIVES)]:
            for way in range(max(ways.values(), default=0)):
                self._compare([path for path in ways if ways[path] > way], way, directives)
                if self._verdict.broken:
                    return self._verdict
        return self._verdict

    def _needs_directives(self, kind: str) -> bool:
        """Tell whether the change brings some, or is to a file whose build may have them on."""
        for path in self._changed:
            old, new = [
                Counter(line.text for line in source.lines if line.flags & _DIRECTIVES[kind])
                for source in [each.twin.load(path).source for each in (self._before, self._after)]
            ]
            dialect = self._before.input(path).build.dialect
            if new - old or (
                new and (dialect.openmp if kind == OPENMP else dialect.openacc) is None
            ):
                return True
        return False

    def _call(self, way: int, directives: str, order: Order, path: str) -> Call:
        input, head = order.files[path]
        builds = self._ways(input.real)
        return self._calls.of(path, head, builds[min(way, len(builds) - 1)], directives)

    def _compare(self, wanted: list[str], way: int, directives: str) -> None:
        call = partial(self._call, way, directives)
        old = Building(self._before, self._old, call, wanted, self._hidden).run()
        sound = {path for path in wanted if not old[path].error}
        new = Building(self._before, self._new, call, wanted, self._hidden).run(sound)
        covered = {other for path in sound for other in self._old.included[path]}
        for path in [path for path in wanted if path in new]:
            error, reason = new[path].error, self._out_of_reach(path, new[path].call)
            if path not in sound:
                reason = "" if path in covered else _failure(self._old, old, path)
            elif error is not None:
                if _lacking(self._new, new, path) not in ("", *self._old.needs[path]):
                    reason = _failure(self._new, new, path)
                else:
                    self._verdict.broken.append(self._rejection(new[path].call, *error))
            if reason:
                self._verdict.unverified.setdefault(path, reason)
        for path in [path for path in wanted if path not in new and not self._verdict.broken]:
            self._verdict.unverified.setdefault(path, "it needs a file that is not verified")

    def _out_of_reach(self, path: str, call: Call) -> str:
        """Say what of the change the compiler does not see in a file, if anything."""
        if call.lacks and path in self._changed:
            return f"{call.name} has no {call.lacks}"
        for other in self._new.included[path]:
            if other in self._changed and self._is_named_in_full(other, path):
                return f"it includes {other} by an absolute path, where the old text is"
        return ""

    def _is_named_in_full(self, included: str, includer: str) -> bool:
        input, head = self._new.files[includer]
        real = self._new.files[included][0].real
        names = [each for each in head.includes if os.path.realpath(each) == real]
        names = list(filter(os.path.isabs, names))
        texts = [self._new.text(each) for each in [input.path, *head.includes] if names]
        return any(os.fsencode(name) in text for name in names for text in texts)

    def _rejection(self, call: Call, file: str, line: int, message: str) -> Note:
        """The user never sees the new text, so the line is quoted."""
        rows = self._new.text(file).decode("utf-8", "surrogateescape").split("\n")
        quoted = "".join(rows[line - 1 : line]).strip() if line else ""
        what = f"`{quoted}` in {file}" if quoted else file
        return file, line, f"{_caller(call)} would reject {what}: {message}"


def _lacking(order: Order, built: dict[str, Built], path: str) -> str:
    """Return the file that failed to give a module of which this one's error speaks, if any."""
    error = built[path].error
    words = set(re.findall(r"\w+", error[2].lower() if error else ""))
    for each in order.needs[path]:
        names = [name.rpartition(".")[2] for name in order.modules[each]]
        if built[each].error and not words.isdisjoint(names):
            return each
    return ""


def _failure(order: Order, built: dict[str, Built], path: str) -> str:
    """Say why a file does not compile, by the first error in it or in what it needs."""
    cause = path
    while lacking := _lacking(order, built, cause):
        cause = lacking
    call, error = built[cause][:2]
    assert error is not None
    file, line, message = error
    said = (
        f"did not compile before, with {_caller(call)}: {file}{f':{line}' * bool(line)}: {message}"
    )
    return f"it {said}" if cause == path else f"it needs {cause}, which {said}"


def _caller(call: Call) -> str:
    return f"{call.name} {call.switch}".rstrip()
