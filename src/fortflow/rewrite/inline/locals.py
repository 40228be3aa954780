"""Where the names of an inlined body live in the caller.

Plain locals join the caller's declarations, once for all calls. What needs a life of its own
(automatic and allocatable variables, and anything inside a parallel region) is declared in a
BLOCK. Invariant: every name in the copied code means what it meant in the callee.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fortflow.analysis.places import is_saved
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import (
    Import,
    find_imports,
    is_inside,
    is_protected,
    meaning,
)
from fortflow.rewrite.inline.callsite import CallSite
from fortflow.rewrite.inline.parallel import share
from fortflow.rewrite.rows import Row, code, shifted
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_width, length_of, type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import PERHAPS, exports, find, implicit_rule
from fortflow.semantics.procedures import procedure_key, type_traits
from fortflow.semantics.symbols import Symbol
from fortflow.source.lines import CONDITIONAL, SENTINEL
from fortflow.syntax.declarations import Data, Unit
from fortflow.syntax.expressions import TypeSpec
from fortflow.syntax.walk import expressions, names_in

if TYPE_CHECKING:
    from fortflow.rewrite.inline.render import Renderer

_ATTRIBUTES = {
    sym.PARAMETER: "parameter",
    sym.ALLOCATABLE: "allocatable",
    sym.POINTER: "pointer",
    sym.TARGET: "target",
    sym.VOLATILE: "volatile",
    sym.ASYNCHRONOUS: "asynchronous",
}


class Locals:
    def __init__(self, call: CallSite, renderer: Renderer) -> None:
        self.call, self.renderer = call, renderer
        self.callee, self.caller = call.callee, call.caller
        self.statement, self.word = call.statement, call.caller.writer.word
        self.prelude: list[Row] = []  # what binds the arguments
        self.resets: list[Row] = []  # what INTENT(OUT) does once they are bound
        self.outer: list[Row] = []  # declared round the prelude, and round the caller's statement
        self.inner: list[Row] = []  # declared after the prelude, round the body
        self.imports: dict[str, list[Import]] = {}  # for the outer BLOCK
        self.pending_data: list[tuple[str, list[Row]]] = []  # goes after all declarations
        self.associations: list[str] = []
        self.names: dict[str, str] = {}
        self.shadows = False  # a BLOCK hides one of the caller's names
        nest, caller = self.statement.nest, self.caller
        self.conditional = caller.cpp_depth(self.statement.line) != 0
        parallel = nest is not None and (bool(nest.regions) or nest.concurrent)
        hidden = "$omp" in caller.inactive or "$acc" in caller.inactive
        self.hoists = not (parallel or hidden or caller.declaration_point is None)

    def declare(self, name: str, rows: list[Row], plain: bool) -> None:
        """Declare what does not depend on the arguments. A plain one can serve every call."""
        if plain and self.hoists and not self.imports and not self.outer:
            self.statement.needs.declarations.setdefault(name, rows)
        else:
            self.outer += rows

    def temporary(self, wanted: str, type: str, shape: str = "", purpose: object = None) -> str:
        """Declare a variable of our own. `type` has its attributes."""
        purpose = len(self.prelude) if purpose is None else purpose
        name = self.caller.named((self.callee, wanted, type, shape, purpose), wanted)
        plain = not shape and "(" not in type.partition("(")[2] and self.word("type") not in type
        plain = plain and self.word("allocatable") not in type and self.word("class") not in type
        self.declare(name, [code(f"{type} :: {name}{shape}")], plain)
        return name

    def intrinsic(self, name: str) -> str:
        """Return the name of an intrinsic that generated code needs."""
        self._need_intrinsic(name)
        return self.word(name)

    def name(self, name: str) -> str:
        """Return what the caller is to call one of the callee's names other than a dummy."""
        if name not in self.names:
            self.names[name] = self._place(name)
        return self.names[name]

    def own_name(self, name: str) -> str:
        return self.caller.named((self.callee, name), self.callee.spelled.get(name, name))

    def _place(self, name: str) -> str:
        callee = self.callee
        spelled = callee.spelled.get(name, name)
        symbol = find(callee.scope, name)
        if symbol is PERHAPS:
            symbol = None
        builtin = name in callee.intrinsics
        if symbol is not None and symbol.attributes & sym.INTRINSIC and symbol.scope.unit:
            builtin = True
        if builtin and (symbol is None or symbol.scope.unit is not None):
            self._need_intrinsic(name)
        elif symbol is None and (name in callee.inner_names or name in callee.indexes):
            typed = name in callee.inner_names
            return self.own_name(name) if typed else self._variable(callee.scope.declare(name))
        elif symbol is None and find(callee.scope, name) is PERHAPS:
            self._need_unseen(name)
        elif symbol is None or (callee.is_local(symbol) and not self._has_storage(symbol)):
            self._need_external(name, symbol)
        elif not callee.is_local(symbol):
            return self._from_outside(name, spelled, symbol)
        elif callee.in_common(symbol):
            return self._from_common(symbol)
        else:
            return self._variable(symbol)
        return spelled

    def _has_storage(self, symbol: Symbol) -> bool:
        if (
            symbol.kind == sym.GENERIC
            or symbol.attributes & sym.POINTER
            and symbol.kind == sym.PROCEDURE
        ):
            raise self.callee.refuse(
                "unsupported", f"has its own generic or procedure pointer {symbol.name}"
            )
        return symbol.kind == sym.CONSTANT or self.callee.is_variable(symbol)

    def _shadow(self, name: str, rows: list[Row]) -> None:
        """Give a name the callee's meaning inside a BLOCK, though the caller has another."""
        actuals = [actual for actual in self.call.actuals if actual is not None]
        if any(each.name == name for each in names_in(actuals)):
            raise Refused("hidden-name", f"'{name}' means something else here; rename it")
        self.shadows = True
        self.inner[:0] = rows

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
                f"the declaration of '{name}' is not in the sources; add its module or include file",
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
            same = called and procedure_key(there) == name and not there.attributes & sym.INTRINSIC
            explicit = there.more is not None and there.more.unit is not None
            if interface is not None:
                same = same and explicit
            elif is_function and symbol is not None:
                same = same and not explicit and same_type(symbol, there)
            if same:
                return
        if interface is not None:
            rows = self._interface(interface)
        elif is_function and symbol is not None:
            rows = [code(f"{self.type_text(symbol)}, {self.word('external')} :: {spelled}")]
        elif symbol is not None and symbol.spec is None or there is not None:
            rows = [code(f"{self.word('external')} :: {spelled}")]
        else:
            return
        owner = self.caller.names.get(("external", name))
        text = " ".join(row.text for row in rows).lower()
        if there is None and owner in (None, text) and (owner or self.caller.is_free(name)):
            self.caller.taken.add(name)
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
        lines = self.callee.lines[unit.first : unit.stop]
        if any(line.text.lower().startswith("import") for line in lines):
            raise self.callee.refuse(
                "unsupported", f"imports names into the interface of {unit.name.name}"
            )
        rows = [self.callee.spelling(line).row() for line in lines]
        body = shifted(rows, self.caller.writer.step - rows[0].indent)
        return [code(self.word("interface")), *body, code(self.word("end interface"))]

    def _from_outside(self, name: str, spelled: str, symbol: Symbol) -> str:
        callee, scope = self.callee, self.call.scope
        wanted = meaning(callee.scope, name)
        conditional = name in self.caller.conditional_declarations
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
        imports = find_imports(callee.scope, name, scope)
        if (
            any(each.flags & CONDITIONAL for each in imports)
            and callee.routine.file.source.inactive
        ):
            if name in callee.inactive_words:
                raise callee.refuse("cpp", f"imports {name} under a cpp condition")
        local = spelled
        if "(" not in name:
            local = self.caller.named(("import", wanted), spelled)
        hoisted = not self.conditional and self.caller.import_point is not None
        hoisted = hoisted and not self.caller.scope.open and find(scope, local.lower()) is None
        (self.statement.needs.imports if hoisted else self.imports)[local] = imports
        share(self, symbol, local.lower(), local, hoisted)
        return local

    def _from_common(self, symbol: Symbol) -> str:
        callee, caller = self.callee, self.caller
        block = callee.in_common(symbol) or ""
        share(self, symbol, "", "", False)
        extent = extent_of(symbol)
        scope: sym.Scope | None = caller.scope
        while scope is not None and block[1:-1] not in scope.commons:
            scope = scope.host
        for member in [] if scope is None else scope.commons[block[1:-1]]:
            theirs = extent_of(member)
            same = extent and theirs and extent.covers(theirs) and theirs.covers(extent)
            if same and same_array(symbol, member) and find(self.call.scope, member.name) is member:
                return member.name
        owner = caller.names.setdefault(("common", block), callee.scope.key)
        taken = (
            scope is not None or owner != callee.scope.key or block[1:-1] in caller.inactive_words
        )
        if taken or not self.hoists or self.outer or self.imports:
            raise callee.refuse("common", f"lays out COMMON {block} otherwise than the caller can")
        members = callee.scope.commons[block[1:-1]]
        for member in members:
            self.names[member.name] = self._variable(member)
        listed = ", ".join(self.names[member.name] for member in members)
        self.declare(block, [code(f"{self.word('common')} {block} {listed}")], True)
        return self.names[symbol.name]

    def _variable(self, symbol: Symbol) -> str:
        """Declare one of the callee's variables or constants under a name of its own."""
        name = self.names[symbol.name] = self.own_name(symbol.name)
        if type_of(symbol).base == sym.NO_TYPE:
            if self.callee.file != self.caller.file:
                raise Refused("missing-declaration", f"'{symbol.name}' has no type; give -D or -I")
            return self.callee.spelled[symbol.name]  # a macro of another configuration
        self.declare_like(symbol, name)
        if symbol.attributes & sym.INITIALISED and symbol.initial is None:
            self._copy_data(symbol)
        return name

    def is_automatic(self, symbol: Symbol) -> bool:
        parts = [*(symbol.shape or []), *filter(None, [length_of(symbol)])]
        parts += filter(None, [symbol.spec and symbol.spec.kind, symbol.initial])
        found = [find(symbol.scope, name.name) for name in names_in(parts)]
        variables = [each for each in found if each is not None and each.kind == sym.VARIABLE]
        return any(each.name not in self.callee.indexes for each in variables)

    def declare_like(self, symbol: Symbol, name: str) -> bool:
        """Declare a variable as the callee declares one. Tell whether it went into `inner`."""
        automatic = self.is_automatic(symbol)
        attributes = [
            self.word(word) for bit, word in _ATTRIBUTES.items() if symbol.attributes & bit
        ]
        text = f"{', '.join([self.type_text(symbol), *attributes])} :: {name}"
        if symbol.shape is not None:
            text += f"({', '.join(self.renderer.bound(bound) for bound in symbol.shape)})"
        if symbol.initial is not None:
            arrow = "=>" if symbol.attributes & sym.POINTER else "="
            text += f" {arrow} {self.renderer.specification(symbol.initial)}"
        if is_saved(symbol) and symbol.kind == sym.VARIABLE and symbol.attributes & sym.TARGET:
            raise self.callee.refuse(
                "saved", f"keeps the target {symbol.name}; move it to a module"
            )
        rows = [code(text, flags=self.callee.sentinels.get(symbol.name, 0) & SENTINEL)]
        constant = symbol.kind == sym.CONSTANT or is_saved(symbol) or self.callee.in_common(symbol)
        lively = symbol.attributes & sym.ALLOCATABLE or type_traits(type_of(symbol))
        large = symbol.rank != 0 and "recursive" in self.caller.unit.prefixes
        if automatic or self.shadows or (not constant and (lively or large)):
            self.inner += rows
            return True
        self.declare(name, rows, True)
        return False

    def _copy_data(self, symbol: Symbol) -> None:
        """Repeat the DATA statements of a variable that is never written."""
        for stmt in self.callee.unit.declarations:
            if isinstance(stmt, Data) and any(
                n.name == symbol.name for n in names_in(stmt.objects)
            ):
                key = f"data {self.callee.scope.key} {stmt.line.first} {stmt.line.text}"
                if key not in self.names:
                    self.names[key] = key
                    spelling = self.callee.spelling(stmt.line)
                    changes = self.renderer.changes(spelling, expressions(stmt))
                    rows = [code(spelling.slice(0, len(stmt.line.text), changes))]
                    self.pending_data.append((key, rows))

    def type_text(self, symbol: Symbol, length: str = "") -> str:
        """Return a symbol's type as the caller must write it, with another length if given."""
        spec = symbol.spec or implicit_rule(symbol.scope, symbol.name)[1]
        spec = spec or TypeSpec(type_of(symbol).base)
        text, word = self.renderer.specification, self.word
        if spec.base in ("typeof", "classof", "procedure") or spec.parameters:
            raise self.callee.refuse(
                "unsupported", f"declares {symbol.name} in a way that cannot move"
            )
        if spec.base in ("type", "class"):
            return f"{word(spec.base)}({'*' if spec.name is None else text(spec.name)})"
        if spec.base != "character":
            kind = f"*{spec.size}" if spec.size else ""
            return word(spec.base) + (kind if spec.kind is None else f"({text(spec.kind)})")
        declared = length_of(symbol)
        length = length or ("" if declared is None else self.renderer.bound(declared))
        parts = [f"{word('len')}={length}"] * bool(length)
        parts += [] if spec.kind is None else [f"{word('kind')}={text(spec.kind)}"]
        return word("character") + (f"({', '.join(parts)})" if parts else "")


def same_type(one: Symbol, other: Symbol) -> bool:
    left, right = type_of(one), type_of(other)
    alike = (left.base, left.kind, left.name) == (right.base, right.kind, right.name)
    return alike and element_width(one) == element_width(other)


def same_array(one: Symbol, other: Symbol) -> bool:
    dimensions = range(one.rank)
    alike = one.rank == other.rank and all(bounds(one, n) == bounds(other, n) for n in dimensions)
    return alike and same_type(one, other)
