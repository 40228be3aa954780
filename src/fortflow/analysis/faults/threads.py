"""What directives may do to a routine that its graph does not show.

Invariant: a directive counts whichever configuration has it, and whether or not a build heeds it.
"""

from typing import Final

from fortflow.semantics.directives import declaring, listed_names
from fortflow.semantics.symbols import Scope
from fortflow.syntax.declarations import Unit
from fortflow.syntax.statements import Directive

# With these, one thread may see what another has written in an order that no path gives.
SYNCHRONISING: Final = frozenset(
    ["flush", "barrier", "critical", "atomic", "task", "taskloop", "ordered", "sections"]
)


def directives_of(unit: Unit) -> list[Directive]:
    found = declaring(unit) + [stmt for stmt in unit.body if isinstance(stmt, Directive)]
    for others in unit.readings.values():
        found += [stmt for stmt in others if isinstance(stmt, Directive)]
    return found


def is_unordered(unit: Unit) -> bool:
    """Tell whether its statements may take effect in an order that its graph lacks."""
    if unit.irregular or unit.loose:
        return True
    forms = [form for stmt in directives_of(unit) for form in stmt.forms()]
    return any(not SYNCHRONISING.isdisjoint(form.constructs) for form in forms)


def names_in_clauses(scope: Scope, directives: list[Directive]) -> set[str]:
    """Return the variables that may have a copy for a thread or a device, or be a tool's."""
    found: set[str] = set()
    for stmt in directives:
        for form in stmt.forms():
            for clause in form.clauses:
                found.update(listed_names(scope, clause))
                found.update([name.name for name in clause.mentions])
    return found
