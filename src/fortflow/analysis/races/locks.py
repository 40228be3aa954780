"""What keeps two threads from running statements at the same time.

Invariant: what may be held counts as held, and two locks that may be one count as one.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Site
from fortflow.analysis.effects.solver import Solver
from fortflow.analysis.faults.arguments import has_bodies
from fortflow.analysis.flow.queries import Flow
from fortflow.analysis.races.frames import Entered
from fortflow.analysis.races.walk import Step
from fortflow.syntax.expressions import Expr

ATOMIC: Final = "atomic"
_SOME_LOCK: Final = "lock"
_TAKING: Final = ("omp_set_lock", "omp_set_nest_lock", "omp_test_lock", "omp_test_nest_lock")
_FREEING: Final = ("omp_unset_lock", "omp_unset_nest_lock")
MAX_WRAPPERS: Final = 2  # routines, one inside the other, that stand for a call of the library


def exclusions(around: list[Entered]) -> list[str]:
    found: list[str] = []
    for each in around:
        name = each.directive.name
        if name == "critical":
            words = [word for clause in each.directive.named("") for word in clause.modifiers]
            found.append(f"critical {' '.join(words)}")
        elif name == ATOMIC or name == "ordered":
            found.append(name)
    return found


def exclude(one: list[str], other: list[str]) -> bool:
    for mine in one:
        for theirs in other:
            are_locks = mine.startswith(_SOME_LOCK) and theirs.startswith(_SOME_LOCK)
            if mine == theirs or (are_locks and _SOME_LOCK in (mine, theirs)):
                return True
    return False


@final
class Locks:
    """Those that are held at the step that a walk has come to."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._held: list[tuple[str, int, int]] = []  # with the depths of its frame and its context
        self._balances: dict[str, int] = {}

    def held(self) -> list[str]:
        return [name for name, _, _ in self._held]

    def take(self, step: Step) -> None:
        """Heed a call of the library, or of a routine that stands for one."""
        name, routine = _SOME_LOCK, ""
        if step.lock is not None:
            name, routine = _name(step, step.lock[1]), step.lock[0]
        site = step.site
        key = site.form.targets[0].key if site is not None and site.form.targets else ""
        change = self._balance(routine, key, MAX_WRAPPERS if key else 0)
        depth = step.frame.depth
        nesting = step.frame.routine.structure.contexts[step.position].nesting
        if change > 0:
            self._held.append((name, depth, nesting + int("test" in routine)))
        for index in range(len(self._held) - 1, -1, -1) if change < 0 else range(0):
            held, frame, level = self._held[index]
            if exclude([held], [name]) and (frame != depth or level >= nesting):
                del self._held[index]
                return

    def _balance(self, name: str, key: str, depth: int) -> int:
        """Return 1 if a call only takes locks, and -1 if it only frees them."""
        if name in _TAKING or name in _FREEING:
            return 1 if name in _TAKING else -1
        memo = f"{depth} {key}"
        if depth and memo not in self._balances:
            calls = [form for node in self._solver.definitions(key) for form in node.sketch.calls]
            changes = {self._balance(e.name, e.key, depth - 1) for f in calls for e in f.targets}
            self._balances[memo] = sum(changes)
        return self._balances.get(memo, 0)


def _name(step: Step, lock: Expr) -> str:
    location = step.frame.designators.locate(lock, step.position)
    if location is None or location.is_own or any(each.is_pointer for each in location.parts):
        return _SOME_LOCK
    return f"{_SOME_LOCK} {location.key}{location.path()}"


def may_lock(flow: Flow, site: Site) -> bool:
    """Tell whether a subroutine may do little else than take or free a lock."""
    traits = flow.outcomes[site.index].traits & (modes.STATE | modes.WRITES_ANYTHING)
    return traits == modes.STATE and len(site.arguments) <= 2 and has_bodies(flow, site)
