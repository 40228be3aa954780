"""Puts copies, constants and their imports into the home.

Invariant: all that is added is private, and stands under the conditions that it was given.
"""

from functools import partial
from typing import NamedTuple

from fortflow.edit.edits import DECLARATION, USE
from fortflow.edit.imports import guarded_uses
from fortflow.edit.rows import Row
from fortflow.source.branches import Branch
from fortflow.source.lines import SENTINEL
from fortflow.syntax import declarations as d
from fortflow.transforms.localize.home import Home
from fortflow.transforms.localize.hosts import Host

Conditions = tuple[Branch | None, ...]


class Addition(NamedTuple):
    """A copy of a routine, which is compiled if all its conditions hold."""

    name: str
    rows: list[Row]
    conditions: Conditions


def place(home: Home, hosts: dict[Host, Branch | None], copies: list[Addition]) -> None:
    """Each host comes with the branch of the home in which its constants are needed."""
    unit, writer, additions = home.unit, home.writer, home.additions
    imports: list[Row] = []
    declarations: list[Row] = []
    names: dict[Conditions, list[str]] = {}
    for copy in copies:
        names.setdefault(copy.conditions, []).append(copy.name)
    for host, branch in hosts.items():
        added = {word: name for word, name in host.names.items() if word not in host.shared}
        wanted = [(x, added[w]) for w in added if w not in host.constants for x in host.imports[w]]
        within = host.unit.branch
        imports += home.under(guarded_uses(writer, wanted, within), (branch, within))
        declarations += home.under(host.rows(), (branch, within))
        for word, name in added.items():
            if any(each.flags & SENTINEL for each in host.imports.get(word, [])):
                raise host.varies(word)
            for guard in host.guards(word):
                names.setdefault((branch, guard or within), []).append(name)
    if imports:
        additions.insert(additions.needed(additions.points.uses, "a USE"), USE, imports)
    if declarations:
        point = additions.needed(additions.points.top, "a constant")
        additions.insert(point, DECLARATION, declarations)
    for conditions, own in (
        names.items() if unit.kind == d.MODULE and not home.scope.private else []
    ):
        additions.give_access("private", own, partial(home.under, branches=conditions))
    for copy in copies:
        additions.contain(home.under(copy.rows, copy.conditions))
