"""Finds everything that declares, binds or calls some procedures.

Invariant: in all files and configurations, a name that may stand for one is a header, an entry in
a list, or a call; or else the procedure has a `tie`, and its signature cannot change alone.
"""

from collections.abc import Iterable
from functools import cache, cached_property

from fortflow.analysis.accesses.body import Site
from fortflow.edit.mentions import Mention, Search
from fortflow.edit.occurrences import Occurrence, Role
from fortflow.edit.signatures.headers import Header, interface_bodies
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import is_device_mark, unit_attributes
from fortflow.semantics.lookup import PERHAPS, find_all
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.semantics.variation import meanings
from fortflow.source.lines import VENDOR, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.walk import nested

_NOT_EXTERNAL = sym.DUMMY | sym.RESULT | sym.POINTER | sym.SAVE | sym.INTRINSIC | sym.ALLOCATABLE


class Procedure:
    def __init__(self, routine: Analyses) -> None:
        self.definition = Header(routine)
        self.name = self.definition.unit.name.name
        self.keys = {routine.scope.key, self.definition.key}
        self.interfaces: list[Header] = []
        self.has_other_bodies = False
        self.calls: list[tuple[Mention, Scope]] = []  # by a name of its own
        self.generic = ""  # where it is a specific of a generic name
        self.tie = ""  # where and how something else relies on its signature, or may


class Procedures:
    """One search serves any number of routines."""

    def __init__(self, search: Search, routines: Iterable[Analyses]) -> None:
        program = search.program
        self.of = {routine: Procedure(routine) for routine in routines}
        self._by_key: dict[str, list[Procedure]] = {}
        for procedure in self.of.values():
            for key in procedure.keys:
                self._by_key.setdefault(key, []).append(procedure)
        words: dict[str, set[str]] = {}
        for key in self._by_key:
            words.setdefault(key.rpartition(":")[2].lower(), set()).add(key)
        self.interfaces: dict[str, list[Header]] = {}  # by key, of other procedures too
        for file in program.readable(program.files_naming(words)):
            for header in interface_bodies(file):
                self.interfaces.setdefault(header.key, []).append(header)
            for name, stmt in _labelled_names(file):
                for procedure in self._by_key.get("c:" + (stmt.binding or name), []):
                    procedure.tie = f"{file.path}:{stmt.line.first} gives it another's interface"
        for routine, procedure in self.of.items():
            key, unit = procedure.definition.key, procedure.definition.unit
            procedure.interfaces = self.interfaces.get(key, [])
            procedure.has_other_bodies = program.definitions(key) != [routine]
            for header in procedure.interfaces:
                words.setdefault(header.unit.name.name, set()).add(key)
            around = [routine.host.scope.unit] if routine.host else []
            if unit_attributes(procedure.name, unit, around) & sym.VARIANT:
                procedure.tie = f"{procedure.definition.where} gives it a variant"
        self._mentions = mentions = search.everywhere(words)
        self._inner_scopes = cache(_inner_scopes)
        for mention in mentions.found:
            self._classify(mention)
        for each in [each for each in mentions.unread if not each.is_mentioned]:
            for procedure in self._meant(each.unit.scope if each.unit else None, each.word):
                procedure.tie = f"{each.where} {each.how}"

    def _meant(self, scope: Scope | None, word: str) -> set[Procedure]:
        """Return those that a word may name in a scope, or without one, anywhere."""
        symbols = [] if scope is None else [*find_all(scope, word), *meanings(scope, word)]
        keys = {key for each in symbols for key in own_keys(each, word)} if symbols else {word}
        if scope is None or any(each.kind == sym.UNKNOWN for each in symbols):
            keys = self._mentions.subjects[word]
        return {procedure for key in keys for procedure in self._by_key.get(key, [])}

    def _classify(self, mention: Mention) -> None:
        each = mention.occurrence
        stmt, word, block = each.stmt, each.name.name, each.block
        inner = self._inner_scopes(mention.unit).get(stmt.line)
        scope = inner or each.scope
        is_unclear = each.role is Role.INNER and inner is None  # an interface body has it by a USE
        is_call = not each.is_declared and (each.is_called or each.is_applied)
        if not is_unclear and (_only_lists(each) or not (is_call or _may_be_routine(scope, each))):
            return
        for procedure in self._meant(None if is_unclear else scope, word):
            if isinstance(stmt, s.Opaque):
                procedure.tie = f"{mention.where} cannot be parsed"
            elif block is not None and block.name is not None and "(" in block.name.name:
                procedure.tie = f"{mention.where} makes it define {block.name.name}"
            elif block is not None:
                procedure.generic = procedure.generic or (mention.where if block.name else "")
            elif is_call and not isinstance(stmt, s.Directive):
                procedure.calls.append((mention, scope))
            else:
                procedure.tie = f"{mention.where} names it without calling it"

    def sites(self, procedure: Procedure) -> list[tuple[Analyses, Site, Target]]:
        """Return the calls that may reach one without a tie, by a generic name too."""
        return [each for key in sorted(procedure.keys) for each in self._sites.get(key, [])]

    @cached_property
    def _sites(self) -> dict[str, list[tuple[Analyses, Site, Target]]]:
        found: dict[str, list[tuple[Analyses, Site, Target]]] = {}
        for unit in dict.fromkeys(mention.unit for mention in self._mentions.found):
            for site in unit.body.sites:
                for target in site.form.targets:
                    found.setdefault(target.key, []).append((unit, site, target))
        return found


def _inner_scopes(routine: Analyses) -> dict[Line, Scope]:
    """Return the scope of each line of a body, since its constructs may have names of their own."""
    unit, found = routine.body.unit, dict[Line, Scope]()
    for stmt, scope in zip(unit.body, routine.body.scopes, strict=False):
        found.setdefault(stmt.line, scope)
    for position, block in unit.blocks.items():
        pending = list(block.declarations)
        for stmt in pending:
            found[stmt.line] = routine.body.scopes[position + 1]
            pending += [] if isinstance(stmt, d.Unit) else nested(stmt)
    return found


def only_guides_compiler(stmt: s.Directive) -> bool:
    """Tell whether it relies on no signature of the procedures that it names."""
    return stmt.family == VENDOR or is_device_mark(stmt) or stmt.name == "declare simd"


def _only_lists(each: Occurrence) -> bool:
    """Tell whether it declares or imports a name, or says only how a procedure is compiled."""
    stmt = each.stmt
    if isinstance(stmt, s.Directive):
        return only_guides_compiler(stmt)
    is_plain = each.is_declared and not _names_interface(stmt)
    return is_plain or each.role is Role.OWN or isinstance(stmt, d.Use)


def _names_interface(stmt: s.Stmt) -> bool:
    """Tell whether it is `procedure(name) :: ...`."""
    spec = stmt.type if isinstance(stmt, d.Declaration) else None
    return spec is not None and spec.base == "procedure" and spec.name is not None


def _labelled_names(file: LoadedFile) -> list[tuple[str, d.Declaration]]:
    """Return the names that a PROCEDURE statement gives BIND(C), each with that statement."""
    stmts = [
        stmt for each in file.units if each.scope.unit for stmt in each.scope.unit.declarations
    ]
    bound = [x for x in stmts if isinstance(x, d.Declaration) and "bind" in x.attributes]
    return [(each.name.name, x) for x in bound if _names_interface(x) for each in x.entities]


def _may_be_routine(scope: Scope, each: Occurrence) -> bool:
    """Without EXTERNAL or an interface, only a call can name an external routine."""
    if scope.owner().open or isinstance(each.stmt, (s.Opaque, s.Directive)):
        return True
    symbols = [*find_all(scope, each.name.name), *meanings(scope, each.name.name)]
    return any(symbol.kind != sym.VARIABLE or symbol.scope.open for symbol in symbols)


def own_keys(symbol: Symbol, word: str) -> set[str]:
    """Return the keys of the routines that a symbol may be, other than as a generic."""
    if symbol is PERHAPS:
        return {word}
    if symbol.kind == sym.UNKNOWN:  # a missing module may hold its interface
        return {symbol.name, symbol.key()}
    if symbol.attributes & _NOT_EXTERNAL or symbol.rank:
        return set()
    if symbol.kind == sym.PROCEDURE:
        return {procedure_key(symbol)}
    # A name with nothing but a type may be that of an external function.
    is_only_typed = symbol.spec is not None and not symbol.attributes & sym.TARGET
    return {symbol.name} if symbol.kind == sym.VARIABLE and is_only_typed else set()
