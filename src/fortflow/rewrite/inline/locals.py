"""What the caller calls each name of an inlined body.

Invariant: every name in the copied code means what it meant in the callee.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.places import is_saved
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import (
    find_imports,
    is_inside,
    is_protected,
    meaning,
    top_scope,
)
from fortflow.rewrite.inline.callsite import CallSite
from fortflow.rewrite.inline.frame import Frame, has_data
from fortflow.rewrite.inline.parallel import share
from fortflow.rewrite.inline.roles import Role
from fortflow.rewrite.rows import Row, code
from fortflow.rewrite.traits import common_of
from fortflow.rewrite.units import interface_rows
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_count, element_width, type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import PERHAPS, exports, find
from fortflow.semantics.procedures import procedure_key
from fortflow.semantics.symbols import Scope, Symbol
from fortflow.source.lines import CONDITIONAL
from fortflow.syntax.declarations import Data, Unit
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import children, expressions, names_in

if TYPE_CHECKING:
    from fortflow.rewrite.inline.render import Renderer


class Hides(Refused):
    """The callee's meaning of a name would hide one that the actuals use."""

    def __init__(self, name: str) -> None:
        super().__init__("hidden-name", f"'{name}' means something else here; rename it")
        self.name = name


class Locals(Frame):
    def __init__(self, call: CallSite, renderer: Renderer) -> None:
        super().__init__(call, renderer)
        self.names: dict[str, str] = {}

    def intrinsic(self, name: str) -> str:
        """Return the name of an intrinsic that generated code needs."""
        self._need_intrinsic(name)
        return self.word(name)

    def name(self, name: str) -> str:
        """Return what the caller is to call one of the callee's names other than a dummy."""
        if name not in self.names:
            self.names[name] = self._place(name)
        return self.names[name]

    def host_name(self, name: str) -> str:
        """The same for a name in the declarations of the callee's host."""
        callee, key = self.callee, f"host {name}"
        host = callee.scope.host or callee.scope
        symbol = find(host, name)
        if symbol is None or symbol is PERHAPS:
            return self.intrinsic(name) if intrinsic(name) else self.name(name)
        if symbol is find(callee.scope, name):
            return self.name(name)
        if key not in self.names:
            self.names[key] = self._from_outside(host, name, symbol)
        return self.names[key]

    def own_name(self, name: str, owner: object = None) -> str:
        key = (owner if isinstance(owner, Symbol) else self.callee, owner, name)
        return self.caller.named(key, self.callee.spelled.get(name, name))

    def _place(self, name: str) -> str:
        callee = self.callee
        spelled = callee.spelled.get(name, name)
        symbol = find(callee.scope, name)
        if symbol is PERHAPS:
            symbol = None
        if callee.varies and (symbol is None or type_of(symbol).base == sym.NO_TYPE):
            self._check_other_configurations(name, symbol)
        builtin = name in callee.intrinsics
        if symbol is not None and symbol.attributes & sym.INTRINSIC and symbol.scope.unit:
            builtin = True
        if builtin and (symbol is None or symbol.scope.unit is not None):
            self._need_intrinsic(name)
        elif name == callee.name and callee.scope.host is None:
            self._need_itself()
        elif symbol is None and (name in callee.inner_names or name in callee.indexes):
            typed = name in callee.inner_names
            return self.own_name(name) if typed else self._variable(callee.scope.declare(name))
        elif symbol is None and find(callee.scope, name) is PERHAPS:
            self._need_unseen(name)
        elif symbol is not None and symbol.kind == sym.STATEMENT_FUNCTION:
            return self._statement_function(symbol)
        elif symbol is None or (callee.is_local(symbol) and not self._has_storage(symbol)):
            self._need_external(name, symbol)
        elif not callee.is_local(symbol):
            return self._from_outside(callee.scope, name, symbol)
        elif common_of(symbol) is not None:
            return self._from_common(symbol)
        elif name in callee.equivalences:
            return self._equivalenced(symbol)
        else:
            return self._variable(symbol)
        return spelled

    def _check_other_configurations(self, name: str, symbol: Symbol | None) -> None:
        """Refuse a name that only an inactive branch of the host declares, if it is not seen."""
        callee, scope = self.callee, self.call.scope
        undeclared = symbol is None or (callee.is_local(symbol) and symbol.kind == sym.VARIABLE)
        if undeclared and callee.scope.host is not None and name in callee.unseen_names:
            hidden = find(scope, name) not in (None, PERHAPS)
            if intrinsic(name) is None and (hidden or not is_inside(scope, callee.scope.host)):
                raise callee.refuse("cpp", f"uses {name}, which cpp switches off; give -D")

    def _need_itself(self) -> None:
        """An external routine that calls itself can do so as the caller does."""
        callee = self.callee
        if self.call.site.name != callee.name or Role.KEYWORDS in callee.roles.of[callee.name]:
            raise callee.refuse("recursive", "calls itself, with no interface to do so from here")

    def _has_storage(self, symbol: Symbol) -> bool:
        is_pointer = symbol.attributes & sym.POINTER and symbol.kind == sym.PROCEDURE
        if symbol.kind == sym.GENERIC or is_pointer:
            raise self.callee.refuse(
                "unsupported", f"has its own generic or procedure pointer {symbol.name}"
            )
        return symbol.kind == sym.CONSTANT or self.callee.is_variable(symbol)

    def _shadow(self, name: str, rows: list[Row]) -> None:
        """Give a name the callee's meaning inside a BLOCK, though the caller has another."""
        if name not in self.call.aliases and any(each.name == name for each in self.call.names):
            raise Hides(name)
        if self.callee.result is None:
            self.outer += rows
        else:
            self.shadows += rows

    def _need_intrinsic(self, name: str) -> None:
        there = find(self.call.scope, name)
        if there is None or there is PERHAPS or there.attributes & sym.INTRINSIC:
            hidden = name in self.caller.conditional_declarations
        else:
            hidden = True
        if hidden and f"intrinsic {name}" not in self.names:
            self.names[f"intrinsic {name}"] = name
            self._shadow(name, [code(f"{self.word('intrinsic')} :: {self.word(name)}")])

    def _need_unseen(self, name: str) -> None:
        scope, there = self.callee.scope, self.call.scope
        inherited = not scope.wildcards and scope.host is not None
        if not (
            inherited and is_inside(there, scope.host or scope) and find(there, name) is PERHAPS
        ):
            raise Refused(
                "missing-declaration",
                f"the declaration of '{name}' is missing; add its module or include file",
            )

    def _need_external(self, name: str, symbol: Symbol | None) -> None:
        """Make an external procedure known as the callee knows it."""
        there, spelled = find(self.call.scope, name), self.callee.spelled.get(name, name)
        interface = None if symbol is None or symbol.more is None else symbol.more.unit
        is_function = name in self.callee.functions or (symbol is not None and symbol.spec)
        if self.caller.unit.name.name == name or self.caller.scope.key.startswith(name + "::"):
            raise self.callee.refuse("recursive", f"calls {name}, which it would be inlined into")
        if symbol is None and is_function:
            symbol = Symbol(name, sym.VARIABLE, self.callee.scope)
        if there is not None and there is not PERHAPS:
            called = there.kind == sym.PROCEDURE or name in self.caller.called
            builtin = there.attributes & sym.INTRINSIC
            same = called and procedure_key(there) == name and not builtin
            explicit = there.more is not None and there.more.unit is not None
            if interface is not None:
                same = same and explicit
            elif is_function and symbol is not None:
                same = same and not explicit and _same_type(symbol, there)
            if same:
                return
        external = self.word("external")
        if interface is not None:
            rows = self._interface(interface)
        elif is_function and symbol is not None:
            rows = [code(f"{self.type_text(symbol)}, {external} :: {spelled}")]
        elif (symbol is not None and symbol.spec is None) or there is not None:
            rows = [code(f"{external} :: {spelled}")]
        else:
            return
        owner = self.caller.names.get(("external", name))
        text = " ".join(row.text for row in rows).lower()
        if there is None and owner in (None, text) and (owner or self.caller.is_free(name)):
            self.caller.reserve(name)
            self.caller.names["external", name] = text
            self.declare(name, rows, True)
        elif (
            there is not None
            or is_function
            or interface
            or intrinsic(name)
            or name not in self.caller.called
        ):
            self._shadow(name, rows)

    def _interface(self, unit: Unit) -> list[Row]:
        lines = self.callee.source.lines[unit.first : unit.stop]
        if any(line.text.lower().startswith("import") for line in lines):
            raise self.callee.refuse(
                "unsupported", f"imports names into the interface of {unit.name.name}"
            )
        return interface_rows(self.callee.source, unit, self.caller.writer)

    def _from_outside(self, source: Scope, name: str, symbol: Symbol) -> str:
        callee, scope = self.callee, self.call.scope
        wanted, spelled = meaning(source, name), callee.spelled.get(name, name)
        conditional = name in self.caller.conditional_declarations
        if self.caller.has_conditional_uses and not is_inside(scope, top_scope(symbol.scope)):
            conditional = conditional or "(" not in name
        if (
            symbol in callee.assigned
            and not is_inside(scope, symbol.scope)
            and is_protected(symbol)
        ):
            raise Refused("private-name", f"'{name}' is PROTECTED, and {callee.name} changes it")
        if meaning(scope, name) == wanted and not conditional:
            share(self, symbol, name, spelled, True)
            return spelled
        host = callee.scope.host
        own = host is not None and symbol.scope is host
        unreachable = own and (is_inside(scope, symbol.scope) or not exports(symbol.scope, name))
        if symbol.kind == sym.CONSTANT and unreachable:
            return self._variable(symbol)
        imports = find_imports(source, name, scope)
        if any(each.flags & CONDITIONAL for each in imports) and name in callee.inactive_words:
            raise callee.refuse("cpp", f"imports {name} under a cpp condition")
        if any(each.module in self.caller.later_modules for each in imports):
            raise Refused("hidden-name", f"the module of '{name}' comes later; move it up")
        local = spelled
        if "(" not in name:
            local = self.caller.named(("import", wanted), spelled)
        hoisted = not self.is_conditional and self.caller.import_point is not None
        hoisted = hoisted and not self.caller.scope.open and find(scope, local.lower()) is None
        (self.statement.needs.imports if hoisted else self.imports)[local] = imports
        share(self, symbol, local.lower(), local, hoisted)
        return local

    def _from_common(self, symbol: Symbol) -> str:
        callee, caller = self.callee, self.caller
        label = common_of(symbol) or ""
        block = f"/{label}/"
        scope: Scope | None = caller.scope
        while scope is not None and label not in scope.commons:
            scope = scope.host
        members = callee.scope.commons[label]
        twin = None if scope is None else _counterpart(symbol, members, scope.commons[label])
        certain = label not in caller.conditional_declarations
        if twin is not None and certain and find(self.call.scope, twin.name) is twin:
            share(self, twin, twin.name, self.word(twin.name), True)
            return self.word(twin.name)
        owner = caller.names.setdefault(("common", block), callee.scope.key)
        taken = scope is not None or owner != callee.scope.key or label in caller.inactive_words
        overlaid = any(member.name in callee.equivalences for member in members)
        if taken or overlaid or not self.can_hoist:
            raise callee.refuse("common", f"lays out COMMON {block} otherwise than the caller can")
        for member in members:
            self.names[member.name] = self._variable(member)
        if not self.can_hoist or self.inside.intersection(self.names[m.name] for m in members):
            raise callee.refuse("common", f"has COMMON {block}, which a BLOCK cannot declare")
        listed = ", ".join(self.names[member.name] for member in members)
        share(self, symbol, "", "", False)
        self.declare(block, [code(f"{self.word(f'common {block}')} {listed}")], True)
        return self.names[symbol.name]

    def _statement_function(self, symbol: Symbol) -> str:
        """Repeat it among the caller's declarations, once for all calls."""
        callee = self.callee
        stmt = callee.statement_functions.get(symbol.name)
        names = [] if stmt is None else [name.name for name in names_in(expressions(stmt))]
        found = [callee.scope.symbols.get(name) for name in names]
        per_call = any(each and not callee.is_local(each) for each in found)
        if stmt is not None and symbol.scope is callee.scope and not per_call:
            name = self.names[symbol.name] = self.own_name(symbol.name)
            self.declare(name, [code(f"{self.type_text(symbol)} :: {name}")], True)
            for each in names_in(children(stmt.target)[1:]):
                if find(callee.scope, each.name) is None and each.name not in self.names:
                    self._variable(callee.scope.declare(each.name))
            self.declare(*self._copy_statement(stmt), True)
            is_hoisted = self.can_hoist and self.inside.isdisjoint(map(self.name, names))
            if is_hoisted and self.call.scope is self.caller.scope:
                return name
        raise callee.refuse("unsupported", f"has the statement function {symbol.name}")

    def _equivalenced(self, symbol: Symbol) -> str:
        """Declare a variable with those that share its storage, which no BLOCK may do."""
        callee = self.callee
        name = self._variable(symbol)
        for stmt in callee.equivalences[symbol.name]:
            key, rows = self._copy_statement(stmt)
            if rows:
                self.declare(key, rows, True)
        extent = extent_of(symbol)
        shared = extent is not None and "::" not in extent.block
        if shared or is_saved(symbol) or name in self.inside or not self.can_hoist:
            raise callee.refuse("unsupported", f"has an EQUIVALENCE for {symbol.name}")
        return name

    def _variable(self, symbol: Symbol) -> str:
        """Declare one of the callee's variables or constants under a name of its own."""
        if symbol.scope is self.callee.scope:
            name = self.names[symbol.name] = self.own_name(symbol.name)
        else:
            name = self.own_name(symbol.name, symbol)
        if type_of(symbol).base == sym.NO_TYPE:
            if self.callee.file != self.caller.file:
                raise Refused("missing-declaration", f"'{symbol.name}' has no type; give -D or -I")
            return self.callee.spelled[symbol.name]  # a macro of another configuration
        self.declare_like(symbol, name)
        for stmt in self.callee.unit.declarations if has_data(symbol) else []:
            if isinstance(stmt, Data) and symbol.name in [n.name for n in names_in(stmt.objects)]:
                self.data += self._copy_statement(stmt)[1]
        return name

    def _copy_statement(self, stmt: Stmt) -> tuple[str, list[Row]]:
        """Return a key for a specification statement, and its copy the first time."""
        key = f"{self.callee.scope.key} {stmt.line.first} {stmt.line.text}"
        if key in self.names:
            return key, []
        self.names[key] = key
        spelling = self.callee.spelling(stmt.line)
        self.renderer.check_macros(spelling)
        changes = self.renderer.changes(spelling, expressions(stmt))
        return key, [code(spelling.slice(0, len(stmt.line.text), changes))]


def _counterpart(symbol: Symbol, mine: list[Symbol], theirs: list[Symbol]) -> Symbol | None:
    """Return the variable that is the same storage, type and shape in another view of a block."""
    count = mine.index(symbol) + 1
    if len(theirs) >= count and all(map(_same_array, mine[:count], theirs)):
        return theirs[count - 1]
    extent = extent_of(symbol)
    for member in theirs:
        other = extent_of(member)
        same = extent and other and extent.covers(other) and other.covers(extent)
        if same and _same_array(symbol, member):
            return member
    return None


def _same_type(one: Symbol, other: Symbol) -> bool:
    left, right = type_of(one), type_of(other)
    alike = (left.base, left.kind, left.name) == (right.base, right.kind, right.name)
    return alike and element_width(one) == element_width(other)


def _same_array(one: Symbol, other: Symbol) -> bool:
    dimensions = range(one.rank)
    alike = one.rank == other.rank and all(bounds(one, n) == bounds(other, n) for n in dimensions)
    alike = alike and element_count(one) >= 0
    return alike and _same_type(one, other)
