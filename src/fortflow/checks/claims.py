"""Which rule edits each file, or each unit, in one round of fixes.

Invariant: two rules share a file only if both are local, ask nothing of the draft, and edit
different units. An edit counts for each unit with a line that it touches, apart from their hosts.
"""

from bisect import bisect_right
from functools import cache

from fortflow.checks.rule import Fix, Hit, Rule
from fortflow.edit.edits import Edit
from fortflow.project.program import Program

_WHOLE = "*"


class Claims:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._rules: dict[str, dict[str, set[str]]] = {}  # by file, and the key of a unit
        self._owners = cache(self._owners_in)

    def is_open(self, rule: Rule, hit: Hit) -> bool:
        """Tell whether a fix of this finding may be worth planning."""
        return self._is_free(rule, hit.origin, hit.unit if rule.local else _WHOLE)

    def allow(self, rule: Rule, fix: Fix) -> bool:
        return all(self._is_free(rule, file, unit) for file, unit in self._wanted(rule, fix))

    def add(self, rule: Rule, fix: Fix) -> None:
        for file, unit in self._wanted(rule, fix):
            self._rules.setdefault(file, {}).setdefault(unit, set()).add(rule.name)

    def _is_free(self, rule: Rule, file: str, unit: str) -> bool:
        taken = self._rules.get(file, {})
        keys = taken if unit == _WHOLE else taken.keys() & {unit, _WHOLE}
        return all(taken[key] == {rule.name} for key in keys)

    def _wanted(self, rule: Rule, fix: Fix) -> set[tuple[str, str]]:
        if not rule.local or fix.requests:
            return {(file, _WHOLE) for file in fix.files}
        return {(edit.file, unit) for edit in fix.edits for unit in self._units(edit)}

    def _units(self, edit: Edit) -> set[str]:
        starts = self._program.load(edit.file).source.files[edit.file].line_starts()
        first, last = bisect_right(starts, edit.start - 1), bisect_right(starts, edit.end)
        return set().union(*self._owners(edit.file)[first : last + 1])

    def _owners_in(self, path: str) -> list[set[str]]:
        """Return, by line, the innermost unit and any that begin or end there."""
        file = self._program.load(path)
        owners = [{""}] * (len(file.source.files[path].line_starts()) + 1)
        units = [(each.scope.unit, each.scope.key) for each in file.units if each.scope.unit]
        if any({unit.line.file, unit.end.file} != {path} for unit, _ in units):
            return [{_WHOLE}] * len(owners)
        for unit, key in units:  # a host comes before what it contains
            first, stop = unit.line.first, unit.end.last + 1
            owners[first:stop] = [{key}] * (stop - first)
        for unit, key in units:
            for number in (unit.line.first, unit.end.last):
                owners[number] = owners[number] | {key}
        return owners
