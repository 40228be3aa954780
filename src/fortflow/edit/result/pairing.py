"""Lines up the units and statements of a file before and after its edits.

Invariant: a line is *kept* only if it has its old text, at its old place. Every other line lies
in one *run*, where some new lines took the place of some old ones.
"""

from bisect import bisect_right
from collections.abc import Container, Iterable

from fortflow.edit.edits import Edit
from fortflow.edit.result.reading import Meaning, Reading
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import ANY_DIRECTIVE, Line
from fortflow.syntax.walk import is_format

# By the key of a unit: its file and its symbols, which outlast the release of its analyses.
_Declared = dict[str, list[tuple[str, dict[str, Symbol]]]]


class Places:
    """Numbers the lines of one version, so that the same place has the same number in both."""

    def __init__(self, file: LoadedFile, edits: list[Edit], is_new: bool) -> None:
        self._path = file.path
        self._rows = file.source.files[file.path].line_starts() if edits else []
        self._starts: list[int] = []
        self._ends: list[tuple[int, int]] = []  # of each edit, and how far the rest has moved
        shift = 0
        for edit in edits:
            start = edit.start + shift * is_new
            shift += len(edit.text) - (edit.end - edit.start)
            self._starts.append(start)
            self._ends.append((start + len(edit.text), shift) if is_new else (edit.end, 0))

    def of(self, line: Line) -> int:
        """Return the old offset of its line break, or a negative number for the edit with that."""
        if line.file != self._path or not self._starts:
            return line.last
        offset = self._rows[line.last] - 1
        index = bisect_right(self._starts, offset) - 1
        end, shift = self._ends[index] if index >= 0 else (0, 0)
        return -index - 1 if offset < end else offset - shift

    def key(self, line: Line) -> object:
        return line.file, self.of(line), line.text


class Run:
    def __init__(self) -> None:
        self.removed: list[Line] = []
        self.added: list[Line] = []


class Pair:
    """A unit in both versions. A new one has no `old`."""

    def __init__(self, old: Reading | None, new: Reading, kept: dict[Line, Line]) -> None:
        self.old, self.new = old, new
        before = [] if old is None else list(old.lines)
        positions = {line: index for index, line in enumerate(before)}
        run = Run()
        self.runs = [run]
        reached = 0
        for line in new.lines:
            position = positions.get(kept.get(line, line), -1)
            if position < reached:
                run.added.append(line)
                continue
            new.earlier[line] = before[position]
            run.removed += before[reached:position]
            reached = position + 1
            # What a statement needs goes above its directives, so those end no run.
            # Nor does a FORMAT, which stays behind when the text round it moves.
            is_aside = line.flags & ANY_DIRECTIVE or is_format(new.lines[line][0].stmt)
            if (run.removed or run.added) and not is_aside:
                run = Run()
                self.runs.append(run)
        run.removed += before[reached:]
        self.added = [line for each in self.runs for line in each.added]

    def only_gains_directives(self) -> bool:
        """Tell whether all old lines stay, and the new ones are directives that declare nothing."""
        if self.old is None or any(run.removed for run in self.runs):
            return False
        return all(
            line.flags & ANY_DIRECTIVE and line in self.new.executable for line in self.added
        )


class Versions:
    """One file before and after.

    Where a line was `replaced` by a copy of some routine, the same text there is no old statement.
    """

    def __init__(
        self, old: LoadedFile, new: LoadedFile, edits: list[Edit], replaced: Container[object] = ()
    ) -> None:
        self.old, self.new = old, new
        places = Places(old, edits, False)
        taken = {places.of(line) for line in old.tree.lines if line in replaced}
        staying = [line for line in old.tree.lines if not taken or places.of(line) not in taken]
        waiting: dict[object, list[Line]] = {}
        for line in reversed(staying):
            waiting.setdefault(places.key(line), []).append(line)
        self.kept: dict[Line, Line] = {}
        places = Places(new, edits, True)
        for line in new.tree.lines:
            if alike := waiting.get(places.key(line)):
                self.kept[line] = alike.pop()
        self.staying = set(self.kept.values())
        olds, news = _by_key(old), _by_key(new)
        self.units = [(olds.get(key), unit) for key, unit in news.items()]
        self.gone = [unit for key, unit in olds.items() if key not in news]

    def is_edited(self, old: Analyses | None, new: Analyses) -> bool:
        """Tell whether a unit's own lines differ, those of its contained procedures aside."""
        if old is None:
            return True
        before, after = _own_lines(old), _own_lines(new)
        labels = [line.label for line in before] == [line.label for line in after]
        return not labels or before != [self.kept.get(line) for line in after]


def _by_key(file: LoadedFile) -> dict[object, Analyses]:
    seen: dict[str, int] = {}
    found: dict[object, Analyses] = {}
    for unit in file.units:
        key = unit.scope.key
        seen[key] = seen.get(key, 0) + 1
        found[key, seen[key]] = unit
    return found


def _own_lines(routine: Analyses) -> list[Line]:
    unit = routine.scope.unit
    assert unit is not None
    return routine.file.tree.lines[unit.first : min([u.first for u in unit.contains] + [unit.stop])]


class Entities:
    """Knows which entities the edits have brought, and which they have taken away.

    `copies` has, by the key of each new routine that is a copy, its original.
    """

    def __init__(self, edited: list[Versions], copies: dict[str, Analyses]) -> None:
        self._copies = copies
        self._old = _scopes(each.old for each in edited)
        self._new = _scopes(each.new for each in edited)
        self._staying = {line for each in edited for line in each.staying}

    def originals(self, keys: set[str]) -> set[str]:
        """Return the keys of some procedures, with those of copies replaced by their originals'."""
        found = {key for key in keys if key not in self._copies}
        for original in [self._copies[key] for key in keys - found]:
            binding = original.body.unit.binding
            found |= {original.scope.key, *[f"c:{binding}"] * bool(binding)}
        return found

    def is_new(self, meaning: Meaning) -> bool:
        return self._is_only_in(meaning, self._new, self._old)

    def is_gone(self, meaning: Meaning) -> bool:
        return self._is_only_in(meaning, self._old, self._new)

    def _is_only_in(self, meaning: Meaning, own: _Declared, other: _Declared) -> bool:
        owner, name = meaning.owner, meaning.name
        if isinstance(owner, Line):
            return owner not in self._staying
        others = other.get(owner, [])
        if meaning.symbol is not None and len(others) > 1:  # as main programs often share a name
            others = [each for each in others if each[0] == meaning.symbol.scope.file]
        return owner in own and all(name not in symbols for _, symbols in others)


def _scopes(files: Iterable[LoadedFile]) -> _Declared:
    found: _Declared = {}
    for unit in [unit for file in files for unit in file.units]:
        found.setdefault(unit.scope.key, []).append((unit.scope.file, unit.scope.symbols))
    return found
