"""Gives each thread its own copy of a workspace that a loop's callees name, by THREADPRIVATE.

Invariant: no other loop that gets a directive touches such a variable, since its threads would each
see another copy.
"""

from fortflow.analysis.accesses.places import read_root
from fortflow.edit.additions import Additions
from fortflow.edit.draft import Draft
from fortflow.edit.edits import Refused
from fortflow.edit.rows import code
from fortflow.source.lines import OPENMP
from fortflow.transforms.parallel.choices import Choice


class ThreadData:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._roots: set[str] = set()

    def admit(self, choice: Choice) -> None:
        """Raise `Refused` if the declarations cannot have the directives that a loop needs."""
        for root in choice.verdict.threadprivate:
            additions = self._home(root)[0]
            additions.needed(additions.points.declarations, "THREADPRIVATE")
        self._roots.update(choice.verdict.threadprivate)

    def clash(self, choice: Choice) -> Refused | None:
        """Tell why a loop must give way to one that has been admitted."""
        verdict, routine = choice.verdict, choice.loops.routine
        first, last = 2 * verdict.first, 2 * verdict.last
        for root in sorted(self._roots.difference(verdict.threadprivate)):
            variable = routine.versions.outside(root).variable
            history = routine.history
            positions = [each.position for each in history.by_variable.get(variable, [])]
            positions += [history.site_positions[each] for each in history.naming(variable)]
            if any(first <= each <= last for each in positions):
                reason = (
                    f"it uses '{variable.name}', of which an outer loop gives each thread a copy"
                )
                return Refused("serial", reason)
        return None

    def declare(self, choice: Choice) -> None:
        for root in choice.verdict.threadprivate:
            additions, directive = self._home(root)
            additions.declare(f"threadprivate {root}", [code(directive, flags=OPENMP)])

    def _home(self, root: str) -> tuple[Additions, str]:
        program, variable = self._draft.program, read_root(root, "")
        path = (program.find_module(variable.owner) or program.find(variable.owner))[0][0]
        if not program.input(path).reported:
            reason = f"'{variable.name}' must become THREADPRIVATE in {path}; give that as a PATH"
            raise Refused("edit-context-file", reason)
        file = program.load(path)
        unit = next(each.scope.unit for each in file.units if each.scope.key == variable.owner)
        assert unit is not None
        directive = f"{self._draft.writer(file).word('threadprivate')}({variable.name})"
        return self._draft.additions(file, unit), directive
