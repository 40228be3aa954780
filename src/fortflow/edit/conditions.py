"""What other cpp configurations may make of a routine.

Invariant: `is_uncertain` is true of every name whose liveness the file's branches and
macros could change, and `declared` holds every name that they could declare otherwise.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from fortflow.analysis.accesses.body import Site
from fortflow.analysis.unsettled import unsettled_sites
from fortflow.edit.branches import conditional_lines, cpp_lines, inactive_text
from fortflow.edit.caller import Caller
from fortflow.edit.macros import definitions
from fortflow.edit.rows import CPP, Row
from fortflow.edit.spelling import cpp_depths
from fortflow.project.loaded import LoadedFile
from fortflow.source.lines import SENTINEL
from fortflow.source.reader import Source
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Declaration, Implicit, Use
from fortflow.syntax.walk import action_of, own_names

JUMPS = re.compile(
    r"\bgo\s*to\s*\d*\b|\b(exit|cycle|return|entry)\b|\b(end|eor|err)\s*=|^[ \t]*\d+[ \t]+[a-z]",
    re.MULTILINE,
)
_WORD = re.compile(r"(?<![\w$])[a-z][\w$]*|(?<=[\d.]_)[a-z][\w$]*")
_NO_CODE = re.compile(r"'[^'\n]*'|\"[^\"\n]*\"|!(?!\$).*")
_ADDS_NAMES = re.compile(r"\b(include|implicit)\b|\buse\b(?!.*\bonly\b)")
_OPENS = re.compile(r"^\s*(\w+\s*:\s*)?(do\b|if\b.*\bthen\s*$)", re.MULTILINE)
_CLOSES = re.compile(r"\bend\s*(do|if)\b")

Guards = tuple[tuple[str, ...], ...]  # for each open `#if`, its lines as far as the branch


class Macro(NamedTuple):
    has_arguments: bool
    bodies: str  # of all its definitions, without the names of its arguments


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text)))


def _redefined(source: Source) -> dict[str, Macro]:
    """Return the macros that the file and its includes define more than once."""
    bodies: defaultdict[str, list[Macro]] = defaultdict(list)
    for each in definitions(source):
        if each.body is not None:
            own = set(re.findall(r"\w+", each.arguments))
            parts = [part for part in re.split(r"(\w+)", each.body) if part not in own]
            bodies[each.name].append(Macro(bool(each.arguments), "".join(parts)))
    return {
        name: Macro(found[0].has_arguments, " ; ".join(each.bodies for each in found))
        for name, found in bodies.items()
        if len(found) > 1
    }


def _routines(file: LoadedFile) -> set[str]:
    """Return the names of the file's routines that have cpp branches, or call those that do."""
    source, tree = file.source, file.tree
    lines = conditional_lines(source, source.path, 1, source.line_count)
    units = list(tree.units) if lines else []
    users: defaultdict[str, list[str]] = defaultdict(list)
    pending = []
    for unit in units:
        units += unit.contains
        for name in own_names(unit) if unit.body else ():
            users[name].append(unit.name.name)
        if unit.body and bisect_left(lines, unit.line.first) < bisect_left(lines, unit.end.first):
            pending.append(unit.name.name)
    found = set(pending)
    while pending:
        callers = set(users.pop(pending.pop(), []))
        pending += callers - found
        found |= callers
    return found


class Varying:
    """What cpp may change in one file."""

    def __init__(self, file: LoadedFile) -> None:
        self.macros, self.routines = _redefined(file.source), _routines(file)


def guarded(guards: Guards, rows: list[Row]) -> list[Row]:
    opening = [Row(CPP, line) for lines in guards for line in lines]
    return [*opening, *rows, *[Row(CPP, "#endif")] * len(guards)]


class Conditions:
    def __init__(self, caller: Caller, varying: Varying) -> None:
        self.caller, self.varying, self.macros = caller, varying, varying.macros
        self.source, self.file, self.unit = caller.source, caller.file, caller.unit
        self.first, self.last = self.unit.line.first, self.unit.end.last
        self.lines = conditional_lines(self.source, self.file, self.first, self.last)

    @cached_property
    def _hidden(self) -> list[tuple[int, str]]:
        """The code that is switched off, or that a macro may stand for, by its first line."""
        branches = [each for each in self.source.inactive if each.file == self.file]
        found = [(b.first, b.text) for b in branches if self.first <= b.first <= self.last]
        for number in range(self.caller.first_statement.first, self.last) if self.macros else ():
            text = self.source.physical(self.file, number)
            for word in re.finditer(r"\w+", "" if text.lstrip().startswith("#") else text):
                if (macro := self.macros.get(word[0])) is not None:
                    arguments = text[word.end() :] * macro.has_arguments
                    found.append((number, f"; {macro.bodies} ; {arguments}"))
        return sorted((number, _NO_CODE.sub(" ", text).lower()) for number, text in found)

    def hidden(self, first: int, last: int) -> str:
        """Return the code on these lines that the tree does not show, in lower case."""
        start, stop = bisect_left(self._hidden, (first,)), bisect_left(self._hidden, (last + 1,))
        return "\n".join(text for _, text in self._hidden[start:stop])

    @cached_property
    def words(self) -> set[str]:
        return {*words_of(self.hidden(self.first, self.last)), *self.caller.inactive_words}

    @cached_property
    def numbers(self) -> set[int]:
        """The labels that hidden code may name."""
        return set(map(int, re.findall(r"\b\d{1,5}\b", self.hidden(self.first, self.last))))

    @cached_property
    def _specification(self) -> str:
        last = self.caller.first_statement.first
        return _NO_CODE.sub(" ", inactive_text(self.source, self.file, self.first, last))

    @cached_property
    def declared(self) -> set[str]:
        """The names that may be declared otherwise, or not at all, in another configuration."""
        names = set(words_of(self._specification))
        branched = {each.file for each in self.source.inactive}
        for stmt in self.unit.declarations:
            line = stmt.line
            if line.file == self.file:
                conditional = self.caller.cpp_depth(line) > 0
            else:  # a guard against a second inclusion switches nothing off
                conditional = (
                    line.file in branched and cpp_depths(self.source, line.file)[line.first] > 0
                )
            if isinstance(stmt, Use) and conditional:
                names.update(name.name for name, _ in stmt.items)
            elif isinstance(stmt, Declaration):
                written = self.source.physical(line.file, line.first).lower().replace(" ", "")
                has_macro_type = line.text.lower().replace(" ", "")[:4] not in written
                if conditional or has_macro_type or line.flags & SENTINEL:
                    names.update(entity.name.name for entity in stmt.entities)
        return names

    @cached_property
    def has_unlisted_names(self) -> bool:
        """Tell whether a branch decides on a whole module, an include file or implicit types."""
        return _ADDS_NAMES.search(self._specification) is not None or any(
            stmt.line.file == self.file and self.caller.cpp_depth(stmt.line)
            for stmt in self.unit.declarations
            if isinstance(stmt, Implicit) and stmt.rules
        )

    @cached_property
    def modules(self) -> set[str]:
        """The modules that it uses only under a condition."""
        uses = [stmt for stmt in self.unit.declarations if isinstance(stmt, Use)]
        own = [stmt for stmt in uses if stmt.line.file == self.file and not stmt.only]
        return {stmt.module for stmt in own if self.caller.cpp_depth(stmt.line)}

    def passed_to_varying(self, sites: list[Site]) -> set[str]:
        """Return the variables that these calls pass to a routine that cpp chooses or changes."""
        names: set[str] = set()
        for site in sites:
            callees = [each.key.split(":")[-1] for each in site.form.targets]
            if site in self._unsettled or not self.varying.routines.isdisjoint(callees):
                names.update(each.name.partition("%")[0] for each in site.arguments if each)
        return names

    @cached_property
    def _unsettled(self) -> set[Site]:
        return set(unsettled_sites(self.caller.body))

    @cached_property
    def _uncertain(self) -> set[str] | None:
        """The names that branches touch, or None if those branches may touch any."""
        caller, scope = self.caller, self.caller.scope
        if scope.open and not scope.implicit_none:
            return None
        for _, text in self._hidden:
            if JUMPS.search(text) or len(_OPENS.findall(text)) != len(_CLOSES.findall(text)):
                return None
        names = set(self.words)
        names.update(self.passed_to_varying(caller.body.sites))
        for stmt in self.unit.body:
            if stmt.line.file == self.file and caller.cpp_depth(stmt.line):
                action = action_of(stmt)
                stops = isinstance(action, s.Simple) and action.verb.endswith(("return", "stop"))
                if stops or isinstance(action, (s.Jump, s.Leave)):
                    return None
                accesses = caller.accesses.get(stmt, [])
                names.update(access.name.partition("%")[0] for access in accesses)
        return names

    def is_uncertain(self, name: str) -> bool:
        return self._uncertain is None or name in self._uncertain

    @cached_property
    def last_definition(self) -> int:
        """The last line of the routine on which cpp defines a macro or may do so."""
        return max({0, *cpp_lines(self.source, self.file, self.first, self.last)} - {*self.lines})

    @cached_property
    def _guards(self) -> list[Guards]:
        """What is open at the start, and after each conditional line."""
        depths = cpp_depths(self.source, self.file)
        found: list[Guards] = [()]
        for number in self.lines:
            lines = [self.source.physical(self.file, number).rstrip()]
            while lines[-1].endswith("\\"):
                lines.append(self.source.physical(self.file, number + len(lines)).rstrip())
            open_ = found[-1]
            if depths[number] > depths[number - 1]:
                found.append((*open_, tuple(lines)))
            elif depths[number] < depths[number - 1] or not open_:
                found.append(open_[:-1])
            else:
                found.append((*open_[:-1], (*open_[-1], *lines)))
        return found

    def guards(self, number: int) -> Guards:
        """Return the routine's own conditions that hold where a line starts."""
        return self._guards[bisect_left(self.lines, number)]
