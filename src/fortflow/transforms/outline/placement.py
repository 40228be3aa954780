"""Puts new routines into their files.

A new routine goes into the old one's module. Where it needs what only the old one has, or there
is no module, it becomes an internal procedure.
Invariant: it is compiled under the cpp conditions of the statements that it holds.
"""

from contextlib import suppress
from functools import partial

from fortflow.edit.edits import Refused
from fortflow.semantics.symbols import Scope
from fortflow.source.branches import Branch
from fortflow.syntax.declarations import MODULE, Unit
from fortflow.transforms.outline.cut import Cut
from fortflow.transforms.outline.host import Host
from fortflow.transforms.outline.routine import Routine


def containers(cuts: list[Cut]) -> list[Scope]:
    """Return where the routine may go, best first."""
    tops = {cut.host.outer or cut.host for cut in cuts}
    modules = {top.scope.host for top in tops}
    found = [scope for scope in modules if scope is not None and len(modules) == 1]
    if len(tops) == 1 and len({cut.host.outer for cut in cuts}) == 1:
        found.append(tops.pop().scope)
    if not found:
        raise Refused("outline-unlike", "the copies are not in one module")
    return found


class Placement:
    def __init__(self) -> None:
        self.private: dict[tuple[Unit, Branch | None], tuple[Host, list[str]]] = {}

    def place(self, routine: Routine) -> None:
        signature = routine.signature
        container, host, branch = signature.container, signature.anchor, signature.branch
        assert container.unit is not None
        rows = host.in_branch(branch, routine.rows, host.unit.branch, signature.line)
        if signature.is_internal:
            host.caller.additions.contain(rows)
            return
        host.caller.additions.follow(rows)
        if container.unit.kind == MODULE and not container.private:
            self.private.setdefault((container.unit, branch), (host, []))[1].append(routine.name)

    def finish(self) -> None:
        """Keep the new names from the users of their modules, where they might clash."""
        for (module, branch), (host, names) in self.private.items():
            additions = host.caller.draft.additions(host.routine.file, module)
            if (point := additions.points.access) is not None:
                guard = partial(host.in_branch, branch, within=module.branch, at=point.number + 1)
                with suppress(Refused):  # the routines are right without it
                    additions.give_access("private", names, guard)
