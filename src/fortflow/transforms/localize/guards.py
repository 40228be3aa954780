"""The cpp conditions under which each copy is compiled.

Invariant: a copy is there wherever a call reaches it. One that uses modules is there only where
the home needed its original already, so no configuration has to build another module for it.
"""

from collections.abc import Callable, Iterable

from fortflow.semantics.guards import guard_of
from fortflow.semantics.variation import is_declared_in
from fortflow.source.branches import Branch, implies, path_to
from fortflow.source.lines import SENTINEL
from fortflow.transforms.localize.callers import Chosen
from fortflow.transforms.localize.home import Home, holder
from fortflow.transforms.localize.original import Original


def common(first: Branch | None, others: Iterable[Branch | None]) -> Branch | None:
    """Return the innermost branch round the first that is compiled whenever one of them is."""
    for other in others:
        while first is not None and not implies(other, first):
            first = first.outer
    return first


def needed_in(home: Home, call: Chosen) -> Branch | None:
    """Return the outermost branch round a call that cannot be built without its callee."""
    line, word = call.stmt.line, call.name.name
    scope = holder(call.scope, word)
    if call.callee.host is not None and scope is not None:
        own = home.unit.branch if scope.unit not in home.file.scopes else scope.unit.branch
        for branch in [own, *path_to(line.branch, own)]:
            if is_declared_in(scope, word, branch):
                return branch
    return guard_of(line) if line.flags & SENTINEL else line.branch


class Guards:
    def __init__(self, home: Home, helpers: Callable[[Original], list[Original]]) -> None:
        self._home, self._helpers = home, helpers
        self.of: dict[Original, Branch | None] = {}

    def add(self, call: Chosen, root: Original) -> None:
        """Widen those of the copies that a call reaches, or refuse it and change nothing."""
        needed = wanted = needed_in(self._home, call)
        if wanted is not None and not wanted.written:  # `!$` cannot hold a whole routine
            wanted = wanted.outer or self._home.unit.branch
        self._home.check_own_guard(wanted)
        changed: dict[Original, Branch | None] = {}
        pending = [root]
        while pending:
            original = pending.pop()
            old = self.of.get(original, wanted)
            if original in changed or (original in self.of and implies(wanted, old)):
                continue
            changed[original] = common(wanted, [old])
            if original.uses_modules and not implies(changed[original], needed):
                reason = f"uses modules that only some builds may have; import {call.name.name} "
                raise original.refuse("cpp", reason + "in every configuration")
            pending += self._helpers(original)
        self.of.update(changed)
