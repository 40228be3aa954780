"""The names and labels that new code declares.

Invariant: a name that is handed out for a unit is no intrinsic's and no macro's. The unit does
not see it, and neither the unit, its procedures nor its submodules write it, in any configuration.
It is handed out for none of these again, nor for the unit's hosts.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Final

from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.journal import Journal
from fortflow.edit.memos import memo
from fortflow.edit.occurrences import unread_lines
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.modules import module_scope
from fortflow.semantics.symbols import SEPARATE, Scope
from fortflow.source.reader import Source
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import ImpliedDo
from fortflow.syntax.walk import declared_names, descendants, expressions, names_in, own_statements

MAX_NAME: Final = 63
MAX_LABEL: Final = 99999


def _numbered(wanted: str, number: int) -> str:
    suffix = f"_{number}" if number else ""
    return wanted[: MAX_NAME - len(suffix)] + suffix


def _first_number(wanted: str, is_free: Callable[[str], bool], start: int = 0) -> int:
    number = start
    while not is_free(name := _numbered(wanted, number).lower()) or intrinsic(name):
        number += 1
    return number


def unused(wanted: str, is_free: Callable[[str], bool]) -> str:
    """Return the first free name like this one, for a scope that is itself new."""
    return _numbered(wanted, _first_number(wanted, is_free))


def derived_name(pattern: str, name: str) -> str:
    """Return a name made from another, in its case."""
    return pattern.format(name).upper() if name.isupper() else pattern.format(name)


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text[0] != "_" and len(text) <= MAX_NAME


def names_written(source: Source, unit: d.Unit) -> set[str]:
    """Return every name in a unit and in those that it contains, in any configuration."""
    names, units = set[str](), [unit]
    for each in units:
        units += each.contains
        stmts = own_statements(each)
        names.update(*[words for _, words in unread_lines(source, stmts)])
        for stmt in stmts:
            names.update([name.name for name in names_in(expressions(stmt))], declared_names(stmt))
            if isinstance(stmt, (s.Opener, d.Use)):
                names.add(stmt.module if isinstance(stmt, d.Use) else stmt.name)
    return names


@memo(256)
def names_in_file(file: LoadedFile) -> set[str]:
    """The same for all the units of a file, with its macros."""
    written = [names_written(file.source, unit) for unit in file.tree.units]
    return macros_of(file.source).names.union(*written)


@memo(256)
def _implied_indexes(module: Scope) -> set[str]:
    stmts = [] if module.unit is None or module.implicit_none else module.unit.declarations
    parts = descendants([part for stmt in stmts for part in expressions(stmt)])
    return {each.control.variable.name for each in parts if isinstance(each, ImpliedDo)}


class NewNames:
    """Those of one unit."""

    def __init__(
        self, journal: Journal, program: Program, unit: Analyses, given: "GivenNames"
    ) -> None:
        self._journal, self._analyses, self._scope = journal, unit, unit.scope
        assert unit.scope.unit is not None
        self._unit = unit.scope.unit
        self._program = program
        self.given = given
        self._modules: dict[str, None] = {}  # that it is to USE
        self._avoided: set[str] = set()
        self._purposes: dict[tuple[object, ...], str] = {}
        self._numbers: dict[str, int] = {}  # the last that was tried after each name, or as a label
        self._labels: set[int] = set()  # that a recipe has written

    @cached_property
    def _written(self) -> set[str]:
        source = self._analyses.file.source
        written = names_written(source, self._unit) | macros_of(source).names
        return written.union(self._scope.key.split("::"), self.in_submodules, self._indexes())

    @cached_property
    def _scopes(self) -> list[Scope]:
        """Its own, and those of its BLOCKs in which a USE without ONLY may hide a new name."""
        blocks = [self._analyses.body.scopes[index + 1] for index in self._unit.blocks]
        return [self._scope, *[each for each in blocks if each.wildcards]]

    def _indexes(self) -> set[str]:
        """gfortran exports the index of an implied DO in a module, if it is typed implicitly."""
        scopes, found = list(self._scopes), set[str]()
        seen = set(scopes)
        for scope in scopes:
            used = {module_scope(scope.library, each, scope.file) for each in scope.wildcards}
            for module in [each for each in used - seen if not each.private]:
                seen.add(module)
                scopes.append(module)
                found |= _implied_indexes(module)
        return found

    @cached_property
    def in_submodules(self) -> set[str]:
        """What is written in the submodules that descend from it, which see all its names."""
        program, scope, unit = self._program, self._scope, self._unit
        is_extended = any(each.attributes & SEPARATE for each in scope.symbols.values())
        if not (unit.kind == d.SUBMODULE or (unit.kind == d.MODULE and is_extended)):
            return set()
        module = unit.ancestor or unit.name.name
        below: dict[str, list[tuple[Source, d.Unit]]] = {}
        for file in program.readable(program.files_holding([module], ["submodule"])):
            for each in [each for each in file.tree.units if each.ancestor == module]:
                below.setdefault(each.parent, []).append((file.source, each))
        found = below.pop(unit.name.name if unit.ancestor else "", [])
        for _, each in found:
            found += below.pop(each.name.name, [])
        return set[str]().union(*[names_written(*each) for each in found])

    def is_free(self, name: str) -> bool:
        if name in self._written or name in self._avoided or name in self._modules:
            return False
        is_unseen = all(find(scope, name) in (None, PERHAPS) for scope in self._scopes)
        return is_unseen and not self.given.has(name)

    def reserve(self, name: str) -> None:
        self.given.add(name.lower())

    def avoid(self, names: Iterable[str] = (), labels: Iterable[int] = ()) -> None:
        """Hand out none of these here, since other changes may bring them."""
        self._avoided.update(names)
        self._labels.update(labels)

    def is_avoided(self, name: str) -> bool:
        return name in self._avoided

    def fresh(self, wanted: str, suits: Callable[[str], bool] | None = None) -> str:
        """Return a new name like this one, and reserve it."""
        if suits is None:
            number = _first_number(wanted, self.is_free, self._numbers.get(wanted, 0))
            self._journal.put(self._numbers, wanted, number)
        else:
            number = _first_number(wanted, lambda name: self.is_free(name) and suits(name))
        name = _numbered(wanted, number)
        self.reserve(name)
        return name

    def named(self, purpose: tuple[object, ...], wanted: str) -> str:
        """Return the one new name for this purpose, which later calls use again."""
        return self.noted(purpose) or self.note(purpose, self.fresh(wanted))

    def noted(self, purpose: tuple[object, ...]) -> str | None:
        return self._purposes.get(purpose)

    def note(self, purpose: tuple[object, ...], name: str) -> str:
        self._journal.put(self._purposes, purpose, name)
        return name

    def claim_module(self, module: str) -> None:
        """Make sure that it can USE a module, whose name nothing else in it may then have."""
        if module in self._modules:
            return
        is_own = module in self._written and find(self._scope, module) not in (None, PERHAPS)
        if is_own or module in self.given.here:
            raise Refused("hidden-name", f"'{module}' is needed as a module's name; rename it here")
        self._journal.put(self._modules, module, None)

    @cached_property
    def _labels_written(self) -> set[int]:
        lines = self._analyses.file.tree.lines[self._unit.first : self._unit.stop]
        others = [each for line in lines for row in line.others or [] for each in row]
        return {line.label for line in lines + others}

    def label(self) -> int:
        """Return a new statement label."""
        label = self._numbers.get("")
        if label is None:
            highest = max(self._labels_written)
            label = highest // 10 * 10 if highest < 9000 else 0
        while (label := label + (10 if label < 9000 else 1)) <= MAX_LABEL:
            if label not in self._labels_written and label not in self._labels:
                self._journal.put(self._numbers, "", label)
                return label
        raise Refused("edit-label", f"{self._unit.name.name} has no labels left; split it")


class GivenNames:
    """What was handed out for one scope, and for those within it."""

    def __init__(self, journal: Journal, outer: "GivenNames | None" = None) -> None:
        self._journal = journal
        self._outer: list[GivenNames] = [] if outer is None else [outer, *outer._outer]
        self.here: dict[str, None] = {}
        self._within: dict[str, None] = {}

    def has(self, name: str) -> bool:
        return name in self._within or any(name in each.here for each in self._outer)

    def add(self, name: str) -> None:
        self._journal.put(self.here, name, None)
        for each in [self, *self._outer]:
            self._journal.put(each._within, name, None)
