"""The names that a unit may use in ways that its accesses do not show.

Invariant: they include all that a directive lists, and all that some preprocessor may make of
a macro and no reading has, such as an argument that it drops.
"""

from bisect import bisect_left

from fortflow.analysis.faults.threads import directives_of, names_in_clauses
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics.directives import declaring
from fortflow.source.macro_meanings import Macros
from fortflow.syntax.declarations import Unit


class HiddenNames:
    """Those of the units of one file."""

    def __init__(self, file: LoadedFile) -> None:
        source = file.source
        self._lines = file.tree.lines
        self._found: dict[Analyses, set[str]] = {}
        self._by_host: dict[Analyses, set[str]] = {}
        self._dropped: dict[str, list[tuple[int, str]]] = {}
        if source.is_preprocessed:
            macros = Macros(source)
            may_drop = bool(macros.taking_arguments())
            for path in source.files:
                words = macros.suffix_words(path) + (macros.dropped_words(path) if may_drop else [])
                if words:
                    self._dropped[path] = sorted(words)

    def of(self, analyses: Analyses) -> set[str]:
        """Return those of a routine, of what it contains, and of its hosts' declarations."""
        if analyses not in self._found:
            unit = analyses.body.unit
            directives = [stmt for each in [unit, *unit.contains] for stmt in directives_of(each)]
            found = self.dropped(unit) | names_in_clauses(analyses.scope, directives)
            self._found[analyses] = found | (
                self._declared(analyses) - analyses.scope.symbols.keys()
            )
        return self._found[analyses]

    def _declared(self, analyses: Analyses) -> set[str]:
        host = analyses.host
        if host is None:
            return set()
        if host not in self._by_host:
            own = names_in_clauses(host.scope, declaring(host.scope.unit))
            self._by_host[host] = own | self._declared(host)
        return self._by_host[host]

    def dropped(self, unit: Unit) -> set[str]:
        """Return what macros may drop in a unit, and in the files that it includes."""
        if not self._dropped:
            return set()
        found: set[str] = set()
        for path in {line.file for line in self._lines[unit.first : unit.stop]}:
            words = self._dropped.get(path, [])
            if path == unit.line.file == unit.end.file:
                first, stop = unit.line.first, unit.end.last + 1
                words = words[
                    bisect_left(words, first, key=_line) : bisect_left(words, stop, key=_line)
                ]
            found.update(word for _, word in words)
        return found


def hidden_names(unit: Analyses) -> set[str]:
    return unit.file.shared(HiddenNames).of(unit)


def _line(entry: tuple[int, str]) -> int:
    return entry[0]
