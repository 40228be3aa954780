"""What a region makes private, and what a directive keeps or moves on a device.

Invariant: the answers say what may happen. Where configurations or the variants of a
metadirective disagree, a variable counts as private and as moved.
"""

from typing import Final, final

from fortflow.analysis.directives.regions import Nest, enclosing
from fortflow.semantics.directives import listed_names
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import OPENACC
from fortflow.syntax.statements import Clause, Directive

PRIVATISING: Final = (
    *("private", "firstprivate", "lastprivate", "reduction", "in_reduction"),
    *("linear", "induction"),
)
# These use the value that a variable has before the directive.
_COPYING_IN: Final = (
    *("firstprivate", "reduction", "in_reduction", "task_reduction", "linear", "induction"),
    *("copyin", "copyprivate"),
)

# What a clause does on a device.
TO_DEVICE: Final = 1
FROM_DEVICE: Final = 2
KEEPS: Final = 4  # there is a copy there, for the region or until it is released
RELEASES: Final = 8

_OPENACC: Final = {
    "copy": KEEPS | TO_DEVICE | FROM_DEVICE,
    "copyin": KEEPS | TO_DEVICE,
    "copyout": KEEPS | FROM_DEVICE,
    "delete": RELEASES,
    "detach": RELEASES,
    "device": TO_DEVICE,
    "host": FROM_DEVICE,
    "self": FROM_DEVICE,
    **dict.fromkeys(("create", "present", "no_create", "attach", "link", "use_device"), KEEPS),
    **dict.fromkeys(("device_resident", "deviceptr"), KEEPS),
}
_OPENMP: Final = {
    "to": TO_DEVICE,
    "from": FROM_DEVICE,
    **dict.fromkeys(("is_device_ptr", "has_device_addr", "use_device_ptr"), KEEPS),
    **dict.fromkeys(("use_device_addr", "enter", "link", "local"), KEEPS),
}
_MAP_TYPES: Final = {
    "to": KEEPS | TO_DEVICE,
    "from": KEEPS | FROM_DEVICE,
    "alloc": KEEPS,
    "storage": KEEPS,
    "release": RELEASES,
    "delete": RELEASES,
}


def sharing_region(regions: tuple[Nest, ...]) -> Nest | None:
    """Return the innermost region whose clauses decide what its threads share."""
    for region in reversed(regions):
        if region.is_device or region.has("parallel", "teams", "task", "taskloop"):
            return region
    return None


def is_private_by_default(region: Nest) -> bool:
    return not region.defaults().isdisjoint(PRIVATISING)


def is_private_by_clause(regions: tuple[Nest, ...], name: str) -> bool:
    """Tell whether a clause of one of the regions, DEFAULT included, gives each thread its own."""
    for region in regions:
        if name in region.listed(*PRIVATISING):
            return True
        if is_private_by_default(region) and name not in region.listed("shared"):
            return True
    return False


def copies_unlisted(region: Nest) -> bool:
    """Tell whether it may work on copies of variables that no clause names."""
    is_kernel = region.is_device and region in region.regions
    return is_kernel or region.has("task", "taskloop")


def may_copy(region: Nest, name: str) -> bool:
    """Tell whether a write inside the region may leave the variable outside it as it was."""
    if is_private_by_clause((region,), name):
        return True
    if name in region.listed("shared"):
        return False
    return copies_unlisted(region) or (name in region.counters and _privatises_counters(region))


def makes_copies(region: Nest) -> bool:
    """Tell whether `may_copy` may hold for any name."""
    if region.clauses(*PRIVATISING) or is_private_by_default(region) or copies_unlisted(region):
        return True
    return len(region.counters) > 0 and _privatises_counters(region)


def _privatises_counters(region: Nest) -> bool:
    return len(region.joining) > 0 or region.has("parallel", "teams")


def copying_region(nest: Nest | None, name: str) -> Nest | None:
    """Return the innermost region round a statement in which a name may denote a copy."""
    for each in enclosing(nest):
        if each.directive is not None and may_copy(each, name):
            return each
    return None


def device_action(stmt: Directive, clause: Clause) -> int:
    """Return what a clause does to its items on a device."""
    if stmt.family == OPENACC:
        found = _OPENACC.get(clause.name, 0)
    elif clause.name == "map":
        types = [_MAP_TYPES[word] for word in clause.modifiers if word in _MAP_TYPES]
        found = types[-1] if types else KEEPS | TO_DEVICE | FROM_DEVICE
    elif stmt.name == "declare target":
        found = KEEPS
    else:
        found = _OPENMP.get(clause.name, 0)
    if stmt.name.endswith("exit data") and found:
        return found & FROM_DEVICE | RELEASES
    return found & ~FROM_DEVICE if stmt.name.endswith("enter data") else found


def reads_items(stmt: Directive, clause: Clause) -> bool:
    """Tell whether a clause uses the values that its items have on the host."""
    return clause.name in _COPYING_IN or device_action(stmt, clause) & TO_DEVICE != 0


@final
class Mapped:
    """A variable, some part of which a directive keeps or moves."""

    def __init__(self, name: str, action: int, clause: Clause) -> None:
        self.name = name
        self.action = action
        self.clause = clause


def mapped(scope: Scope, stmt: Directive) -> list[Mapped]:
    found: list[Mapped] = []
    for form in stmt.forms():
        for clause in form.clauses:
            action = device_action(form, clause)
            if action:
                found += [Mapped(name, action, clause) for name in listed_names(scope, clause)]
    return found
