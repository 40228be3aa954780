"""Finds what stands between some routines and their deletion, in one pass over all files.

Invariant: whatever may name a routine is found, under any rename or generic name. Names are
looked up, but no call is resolved: a mention of a generic is one of all its specifics.
"""

from typing import NamedTuple

from fortflow.edit.cpp import macros_of
from fortflow.edit.mentions import Mention, Search
from fortflow.edit.occurrences import FileNames, Occurrence, Role
from fortflow.edit.signatures.procedures import own_keys
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.guards import guard_of
from fortflow.semantics.lookup import find, find_all, is_generic
from fortflow.semantics.modules import module_scope
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.syntax import declarations as d
from fortflow.syntax.statements import Directive, MissingInclude, Opaque


class Mentioned(NamedTuple):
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
        self.mentions: dict[str, list[Mentioned]] = {each.scope.key: [] for each in routines}
        self.entries: list[Entry] = []
        self._variables: set[Symbol] = set()  # typed names that turn out to be no functions
        words: dict[str, set[str]] = {}
        for key in self.mentions:
            words.setdefault(key.rpartition("::")[2], set()).add(key)
        search = Search(program)
        found = search.everywhere(words)
        self._keys = found.subjects
        for word, where, unit, _ in found.unread:
            how = "in another configuration" if unit else "which cannot be read"
            self._note(self._keys[word], Mentioned(where, how, _within(unit)))
        for mention in found.found:
            self._classify(mention)
        for loaded in found.files:
            self._scan_unseen(search.names(loaded))
        self.entries = [
            entry
            for entry in self.entries
            if find(entry.occurrence.scope, entry.occurrence.name.name) not in self._variables
        ]

    def _note(self, keys: set[str], mention: Mentioned) -> None:
        for key in keys & self.mentions.keys():
            self.mentions[key].append(mention)

    def _scan_unseen(self, names: FileNames) -> None:
        """Allow for the bodies of macros, and for include files that are missing."""
        for macro, body in macros_of(names.loaded.source).bodies():
            for word in self._keys.keys() & body:
                mention = Mentioned(f"{macro.file}:{macro.line}", "in a macro", ())
                self._note(self._keys[word], mention)
        for unit, within in names.analyses.items():
            for stmt in [] if unit is None else unit.body + unit.unseen:
                if unit is not None and isinstance(stmt, MissingInclude):
                    where, scope = f"{stmt.line.file}:{stmt.line.first}", names.scopes[unit]
                    how = "perhaps, by an include that is missing"
                    for word in self._keys:
                        self._note(_reached(scope, word), Mentioned(where, how, _within(within)))

    def _classify(self, mention: Mention) -> None:
        each, loaded, within = mention.occurrence, mention.unit.file, _within(mention.unit)
        word, role, where = each.name.name, each.role, mention.where
        unsure = role is Role.INNER or mention.has_inner_wildcard
        is_import = role is Role.IMPORT and isinstance(each.stmt, d.Use)
        if not is_import and name_varies(each.scope, word, guard_of(each.stmt.line)):
            unsure |= role is Role.MENTION or role is Role.ACCESS
        keys = self._keys[word] if unsure else _reached(each.scope, word)
        generic = None if each.block is None else each.block.name
        if role in (Role.SPECIFIC, Role.INTERFACE):
            symbol = find(each.scope, word)
            keys = set() if symbol is None else own_keys(symbol, word)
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
            self._note(keys, Mentioned(where, f"as {word}", within))
        elif generic is not None and "(" in generic.name:
            self._note(keys, Mentioned(where, f"in {generic.name}", within))
        elif not loaded.parsed.input.reported:
            if keys <= self.mentions.keys():
                self._note(keys, Mentioned(where, "in a file that is only context", within))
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


def _within(routine: Analyses | None) -> tuple[d.Unit, ...]:
    """Return a unit after its hosts."""
    if routine is None or routine.scope.unit is None:
        return ()
    return (*_within(routine.host), routine.scope.unit)


def _reached(scope: Scope, word: str) -> set[str]:
    """Return the keys of the routines that a name may stand for. A type counts as another."""
    symbols = find_all(scope, word)
    keys = set() if symbols else {word}
    for symbol in symbols:
        if symbol.kind == sym.TYPE:
            keys.add(symbol.key())
        keys |= own_keys(symbol, word)
        for member in symbol.details().members if is_generic(symbol) else []:
            specific = find(symbol.scope, member)
            keys |= {member} if specific is None else own_keys(specific, member)
    return keys
