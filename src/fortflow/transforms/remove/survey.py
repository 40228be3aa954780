"""Finds what stands between some routines and their deletion, in one pass over all files.

Invariant: whatever may name a routine is found, under any rename or generic name. Names are
looked up, but no call is resolved: a mention of a generic is one of all its specifics.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fortflow.edit.cpp import macros_of
from fortflow.edit.occurrences import FileNames, Names, Occurrence, Role
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import PERHAPS, find, find_all, is_generic
from fortflow.semantics.modules import module_scope
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.syntax import declarations as d
from fortflow.syntax.aliases import aliases
from fortflow.syntax.statements import Directive, MissingInclude, Opaque

_NOT_EXTERNAL = sym.DUMMY | sym.RESULT | sym.POINTER | sym.SAVE | sym.INTRINSIC | sym.ALLOCATABLE


class Mention(NamedTuple):
    where: str
    how: str
    within: tuple[d.Unit, ...]  # it goes if one of these does


class Entry(NamedTuple):
    loaded: LoadedFile
    occurrence: Occurrence
    keys: set[str]  # it goes when all of these do
    within: tuple[d.Unit, ...]


class Survey:
    def __init__(self, program: Program, routines: list[Analyses]) -> None:
        self.mentions: dict[str, list[Mention]] = {each.scope.key: [] for each in routines}
        self.entries: list[Entry] = []
        self._variables: set[Symbol] = set()  # typed names that turn out to be no functions
        self._keys: dict[str, set[str]] = {}  # by each word that may stand for them
        for key in self.mentions:
            self._keys.setdefault(key.rpartition("::")[2], set()).add(key)
        files: list[LoadedFile] = []
        for path in program.files_naming(self._keys):
            try:
                files.append(program.load(path))
            except InputError:
                self._search(program, path)
        self._add_aliases(files)
        for loaded in files:
            self._scan(loaded)
        self.entries = [
            entry
            for entry in self.entries
            if find(entry.occurrence.scope, entry.occurrence.name.name) not in self._variables
        ]

    def _search(self, program: Program, path: str) -> None:
        """Allow for whatever a file that is not usable as Fortran may hold."""
        for word, keys in self._keys.items():
            if program.may_hold(path, word):
                self._note(keys, Mention(path, "which cannot be read", ()))

    def _note(self, keys: set[str], mention: Mention) -> None:
        for key in keys & self.mentions.keys():
            self.mentions[key].append(mention)

    def _add_aliases(self, files: list[LoadedFile]) -> None:
        others: dict[str, list[str]] = {}
        for loaded in files:
            for name, alias in aliases(loaded.tree):
                others.setdefault(name, []).append(alias)
        pending = [(word, key) for word, keys in self._keys.items() for key in keys]
        while pending:
            word, key = pending.pop()
            for alias in others.get(word, []):
                if key not in self._keys.setdefault(alias, set()):
                    self._keys[alias].add(key)
                    pending.append((alias, key))

    def _scan(self, loaded: LoadedFile) -> None:
        for macro, body in macros_of(loaded.source).bodies():
            for word in self._keys.keys() & body:
                mention = Mention(f"{macro.file}:{macro.line}", "in a macro", ())
                self._note(self._keys[word], mention)
        names = FileNames(loaded)
        for unit, within in _units(loaded):
            own = names.of(unit)
            for word in self._keys.keys() & own.found.keys():
                for occurrence in own.found[word]:
                    self._classify(loaded, own, occurrence, within)
            for line, words in names.unread(unit):
                mention = Mention(f"{line.file}:{line.first}", "in another configuration", within)
                for word in self._keys.keys() & words:
                    self._note(self._keys[word], mention)
            for stmt in unit.body + unit.unseen:
                if isinstance(stmt, MissingInclude):
                    where = f"{stmt.line.file}:{stmt.line.first}"
                    mention = Mention(where, "perhaps, by an include that is missing", within)
                    for word in self._keys:
                        self._note(_reached(names.scopes[unit], word), mention)

    def _classify(
        self, loaded: LoadedFile, names: Names, each: Occurrence, within: tuple[d.Unit, ...]
    ) -> None:
        word, role = each.name.name, each.role
        where = f"{each.stmt.line.file}:{each.stmt.line.locate(each.name.start).line}"
        unsure = role is Role.INNER or names.has_inner_wildcard
        is_import = role is Role.IMPORT and isinstance(each.stmt, d.Use)
        if not is_import and name_varies(each.scope, word, guard_of(each.stmt.line)):
            unsure |= role is Role.MENTION or role is Role.ACCESS
        keys = self._keys[word] if unsure else _reached(each.scope, word)
        generic = None if each.block is None else each.block.name
        if role in (Role.SPECIFIC, Role.INTERFACE):
            symbol = find(each.scope, word)
            keys = set() if symbol is None else _own_key(symbol, word)
        elif role is Role.IMPORT and isinstance(each.stmt, d.Use) and not unsure:
            module = module_scope(loaded.library, each.stmt.module, loaded.path)
            remote = next(remote for name, remote in each.stmt.items if name is each.name)
            keys = _reached(module, remote)
            if name_varies(module, remote) and len(meanings(module, remote)) > 1:
                keys, unsure = self._keys[word], True
        elif role is Role.MENTION and not unsure and self._is_variable(each):
            return
        if role is Role.OWN or keys.isdisjoint(self.mentions):
            return
        if role is Role.MENTION or unsure:
            self._note(keys, Mention(where, f"as {word}", within))
        elif generic is not None and "(" in generic.name:
            self._note(keys, Mention(where, f"in {generic.name}", within))
        elif not loaded.parsed.input.reported:
            if keys <= self.mentions.keys():
                self._note(keys, Mention(where, "in a file that is only context", within))
        else:
            self.entries.append(Entry(loaded, each, keys, within))

    def _is_variable(self, each: Occurrence) -> bool:
        """Without EXTERNAL or an interface, only a call can name an external routine."""
        symbol = find(each.scope, each.name.name)
        if each.is_called or each.is_applied or isinstance(each.stmt, (Opaque, Directive)):
            return False
        if symbol is not None and symbol.kind == sym.VARIABLE and not symbol.scope.open:
            self._variables.add(symbol)
            return True
        return symbol is None


def _units(loaded: LoadedFile) -> Iterator[tuple[d.Unit, tuple[d.Unit, ...]]]:
    """Yield each unit, with itself and its hosts."""
    pending: list[tuple[d.Unit, ...]] = [(unit,) for unit in reversed(loaded.tree.units)]
    while pending:
        chain = pending.pop()
        yield chain[-1], chain
        pending += [(*chain, inner) for inner in reversed(chain[-1].contains)]


def _reached(scope: Scope, word: str) -> set[str]:
    """Return the keys of the routines that a name may stand for. A type counts as another."""
    symbols = find_all(scope, word)
    keys = set() if symbols else {word}
    for symbol in symbols:
        if symbol.kind == sym.TYPE:
            keys.add(symbol.key())
        keys |= _own_key(symbol, word)
        for member in symbol.details().members if is_generic(symbol) else []:
            specific = find(symbol.scope, member)
            keys |= {member} if specific is None else _own_key(specific, member)
    return keys


def _own_key(symbol: Symbol, word: str) -> set[str]:
    if symbol is PERHAPS:
        return {word}
    if symbol.kind == sym.UNKNOWN:  # a missing module may hold its interface
        return {symbol.name, symbol.key()}
    if symbol.attributes & _NOT_EXTERNAL or symbol.rank:
        return set()
    if symbol.kind == sym.PROCEDURE:
        return {procedure_key(symbol)}
    return {symbol.name} if symbol.kind == sym.VARIABLE and _is_only_typed(symbol) else set()


def _is_only_typed(symbol: Symbol) -> bool:
    """A name with nothing but a type may be that of an external function."""
    return symbol.spec is not None and not symbol.attributes & sym.TARGET
