"""Writes the new routine's specification part: imports, constants, arguments and locals.

Invariant: every name in the moved statements means what it meant in the routine that they left.
"""

from __future__ import annotations

from fortflow.rewrite.edits import Refused
from fortflow.rewrite.imports import Import, find_imports, meaning
from fortflow.rewrite.inline.caller import use_rows
from fortflow.rewrite.inline.views import is_assumed_size, is_contiguous
from fortflow.rewrite.outline.likeness import Column
from fortflow.rewrite.outline.sequences import sequence_starts
from fortflow.rewrite.outline.signature import Signature, Slot
from fortflow.rewrite.rows import Row, code, shifted
from fortflow.rewrite.spelling import Spelling
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_width, length_of, type_of
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find, implicit_rule
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Import as ImportStatement
from fortflow.syntax.expressions import CHARACTER, Expr, Range
from fortflow.syntax.walk import expressions, names_in, own_statements

_CARRIED = {sym.ALLOCATABLE: "allocatable", sym.POINTER: "pointer", sym.VOLATILE: "volatile"}


class Declarations:
    def __init__(self, signature: Signature, taken: set[str]) -> None:
        self.signature, self.cuts = signature, signature.cuts
        self.cut, self.host = signature.cuts[0], signature.cuts[0].host
        self.word = self.host.writer.word
        self.sequences = sequence_starts(self.cut)
        self.taken = taken | signature.names.keys()
        self.imports: dict[str, list[Import]] = {}
        self.meanings: dict[str, frozenset[str]] = {}
        self.constants: list[Row] = []
        self.scalars: list[tuple[str, str]] = []  # a type with attributes, and an entity
        self.arrays: list[tuple[str, str]] = []
        self.locals: list[tuple[str, str]] = []
        self.arguments: list[tuple[str, list[str]]] = []  # a dummy, and each cut's actual
        self.renamed: dict[Line, list[tuple[int, int, str]]] = {}
        self._lines: dict[Scope, dict[Expr, Line]] = {}
        for name in signature.others:
            self.need(self.cut.scope, name)
        for name in sorted({site.name for site in signature.values[0].sites if "(" in site.name}):
            if find(self.cut.scope, name) not in (None, PERHAPS):
                self.need(self.cut.scope, name)
        done: set[str] = set()
        while pending := [slot for slot in signature.slots.values() if slot.name not in done]:
            for slot in pending:
                done.add(slot.name)
                self._declare(slot)
        for column in signature.constants:
            self._constant(column)

    def rows(self) -> list[Row]:
        word = self.word
        rows = use_rows(self.imports, self.host.writer)
        if not self.cut.inactive:
            rows.append(code(word("implicit none")))
        rows += self.constants
        for entries in (self.scalars, self.arrays, self.locals):
            by_type: dict[str, list[str]] = {}
            for type, entity in entries:
                by_type.setdefault(type, []).append(entity)
            # A bound may ask about an array, so arrays keep their order.
            merged = (
                entries
                if entries is self.arrays
                else [(t, ", ".join(e)) for t, e in by_type.items()]
            )
            rows += [code(f"{type} :: {entities}") for type, entities in merged]
        return rows

    def fresh(self, wanted: str) -> str:
        name, number = wanted[:60], 0
        while (
            name.lower() in self.taken
            or find(self.cut.scope, name.lower()) not in (None, PERHAPS)
            or intrinsic(name.lower())
        ):
            number += 1
            name = f"{wanted[:56]}_{number}"
        self.taken.add(name.lower())
        return name

    def extra(
        self, wanted: str, actuals: list[str], type: str = "integer", intent: str = "in"
    ) -> str:
        """Add a scalar argument of our own."""
        name = self.fresh(wanted)
        self.scalars.append(
            (
                f"{self.word(type) if type == 'integer' else type}, {self.word(f'intent({intent})')}",
                name,
            )
        )
        self.arguments.append((name, actuals))
        return name

    def need(self, scope: Scope, name: str) -> None:
        """Make a name mean in the new routine what it means in a scope."""
        wanted = meaning(scope, name)
        if self.meanings.get(name, wanted) != wanted or name in self.signature.slots:
            raise Refused("hidden-name", f"'{name}' would have two meanings in the new routine")
        if name in self.meanings:
            return
        self.meanings[name] = wanted
        self.taken.add(name)
        container, symbol = self.signature.container, find(scope, name)
        if (
            symbol is PERHAPS
            and find(container, name) is PERHAPS
            and (self.signature.is_internal or not self.host.scope.wildcards)
        ):
            return
        if symbol is not None and symbol is not PERHAPS and meaning(container, name) == wanted:
            return
        if symbol is None or symbol is PERHAPS:
            if symbol is PERHAPS and intrinsic(name) is None:
                raise Refused(
                    "missing-declaration", f"'{name}' is declared out of sight; add its module"
                )
            if name in self.host.functions and intrinsic(name) is None:
                self._external(name, Symbol(name, sym.VARIABLE, scope))
        elif symbol.scope.kind in (sym.MODULE_SCOPE, sym.MISSING_SCOPE):
            self.imports[name] = find_imports(scope, name, container)
        elif symbol.kind == sym.CONSTANT:
            self._copy_constant(symbol)
        elif symbol.attributes & sym.INTRINSIC or (
            symbol.kind == sym.VARIABLE and name in self.host.intrinsics
        ):
            self.constants.append(code(f"{self.word('intrinsic')} :: {name}"))
        elif self.host.is_external(symbol):
            self._external(name, symbol)
        else:
            raise Refused(
                "outline-variable", f"'{name}' is the routine's own, and cannot be passed"
            )

    def _external(self, name: str, symbol: Symbol) -> None:
        unit = None if symbol.more is None else symbol.more.unit
        if unit is None:
            typed = symbol.spec is not None or name in self.host.functions
            type = f"{self.type_text(symbol, '')}, " if typed else ""
            self.constants.append(code(f"{type}{self.word('external')} :: {name}"))
            return
        for stmt in own_statements(unit):
            for each in stmt.names if isinstance(stmt, ImportStatement) else []:
                self.need(symbol.scope, each.name)
            if isinstance(stmt, ImportStatement) and not stmt.names:
                raise Refused("outline-variable", f"the interface of {name} imports everything")
        lines = self.host.routine.file.tree.lines[unit.first : unit.stop]
        rows = [Spelling(self.host.source, line).row() for line in lines]
        rows = shifted(rows, self.host.writer.step - rows[0].indent)
        self.constants += [code(self.word("interface")), *rows, code(self.word("end interface"))]

    def text(self, scope: Scope, expr: Expr) -> str:
        """Return a part of a declaration, and bring in the constants that it names."""
        for name in names_in([expr]):
            symbol = find(scope, name.name)
            is_index = symbol is not None and symbol.kind == sym.VARIABLE and not symbol.rank
            if is_index and symbol is not None and name.name not in self.signature.slots:
                raise Refused(
                    "outline-variable", f"a declaration depends on the variable {name.name}"
                )
            if (
                name.name not in self.signature.slots
                or self.signature.slots[name.name].symbols[0] is not symbol
            ):
                self.need(scope, name.name)
        line = self._declared(scope.owner()).get(expr)
        if line is None:
            raise Refused("outline-variable", "a declaration cannot be repeated")
        if not line.file:  # it is from a module's interface
            return line.text[expr.start : expr.end]
        return Spelling(self.host.source, line).slice(expr.start, expr.end)

    def _declared(self, scope: Scope) -> dict[Expr, Line]:
        if scope not in self._lines:
            lines = self._lines[scope] = {}
            units = [unit for unit in (scope.header, scope.unit) if unit is not None]
            for stmt in [stmt for unit in units for stmt in own_statements(unit)]:
                parts = expressions(stmt)
                lines.update(dict.fromkeys(parts, stmt.line))
                for part in parts:
                    if isinstance(part, Range):
                        lines.update(dict.fromkeys(filter(None, [part.low, part.high]), stmt.line))
        return self._lines[scope]

    def _copy_constant(self, symbol: Symbol) -> None:
        declared, scope = length_of(symbol), symbol.scope
        length = "" if declared is None else self.text(scope, declared)
        entity = self.signature.spelled.get(symbol.name, symbol.name)
        if symbol.shape is not None:
            entity += f"({', '.join(self.text(scope, bound) for bound in symbol.shape)})"
        if symbol.initial is None or symbol.name in self.host.conditional_names:
            raise Refused("outline-variable", f"the constant {symbol.name} cannot be repeated")
        text = f"{self.type_text(symbol, length)}, {self.word('parameter')} :: {entity}"
        self.constants.append(code(f"{text} = {self.text(scope, symbol.initial)}"))

    def type_text(self, symbol: Symbol, length: str) -> str:
        scope: Scope | None = symbol.scope
        spec = symbol.spec
        if spec is None and symbol.scope.kind != sym.CONSTRUCT_SCOPE:
            scope, spec = implicit_rule(symbol.scope, symbol.name)
        if spec is None or scope is None:
            return self._computed_type(type_of(symbol), length)
        if spec.parameters or spec.base == "procedure":
            raise Refused("outline-variable", f"the type of {symbol.name} cannot be repeated")
        word = self.word(spec.base)
        if spec.base in ("type", "class"):
            return f"{word}({'*' if spec.name is None else self.text(scope, spec.name)})"
        kind = "" if spec.kind is None else self.text(scope, spec.kind)
        if spec.base == CHARACTER:
            return self._character(length, kind)
        return f"{word}({kind})" if kind else f"{word}*{spec.size}" if spec.size else word

    def _character(self, length: str, kind: str) -> str:
        parts = [
            f"{self.word(key)}={value}" for key, value in (("len", length), ("kind", kind)) if value
        ]
        return self.word(CHARACTER) + (f"({', '.join(parts)})" if parts else "")

    def _computed_type(self, type: Type, length: str) -> str:
        """Write the type of what has no declaration: an associate name or a literal."""
        if type.derived is not None:
            self.need(type.derived.scope, type.derived.name)
            return f"{self.word('class' if type.polymorphic else 'type')}({type.derived.name})"
        if type.base == sym.UNLIMITED:
            return self.word("class(*)")
        if not type.kind:
            raise Refused("missing-declaration", "a type or a kind is unknown; add its module")
        if type.base == CHARACTER:
            return self._character(length, "" if type.kind == 1 else str(type.kind))
        return self.word(type.base) + ("" if type.kind == 4 else f"({type.kind})")

    def _is_repeatable(self, slot: Slot, exprs: list[Expr]) -> bool:
        """Tell whether the first cut's bounds or length hold in the new routine, for every cut."""
        symbol, caller = slot.symbols[0], self.cut.caller
        if len(self.cuts) > 1:
            shapes = {
                (*[bounds(s, n) for n in range(s.rank)], element_width(s)) for s in slot.symbols
            }
            known = all(None not in bounds(symbol, n) for n in range(symbol.rank))
            sized = type_of(symbol).base != CHARACTER or element_width(symbol) >= 0
            if (
                len(shapes) > 1
                or not known
                or not sized
                or (len(set(slot.symbols)) > 1 and names_in(exprs))
            ):
                return False
        if symbol.scope.owner() is not self.host.scope and names_in(exprs):
            return False
        for name in names_in(exprs):
            meant = find(symbol.scope, name.name)
            if (
                meant is not find(self.cut.scope, name.name)
                or name.name in self.host.conditional_names
            ):
                return False
            if meant is None or (meant.kind != sym.CONSTANT and (meant.rank or self.cut.regions)):
                return False
            if not caller.never_changes(meant) or meant.attributes & sym.OPTIONAL:
                return False
        return True

    def _repeat(self, slot: Slot, expr: Expr) -> str:
        """Return a bound or a length, and pass the dummies that it names."""
        scope, signature = slot.symbols[0].scope, self.signature
        for name in names_in([expr]):
            symbol = find(scope, name.name)
            if (
                symbol is not None
                and symbol.kind == sym.VARIABLE
                and name.name not in signature.slots
            ):
                self.meanings.pop(name.name, None)
                spelled = self._declared(scope.owner())[expr].text[name.start : name.end]
                signature.add_slot(name.name, [symbol], [spelled]).is_local = False
            if symbol is not None and symbol.kind == sym.VARIABLE:
                bound = signature.slots[name.name]
                bound.intent = bound.intent or ("in" if name.name not in signature.names else "")
        return self.text(scope, expr)

    def _asked(self, slot: Slot, function: str, dimension: int) -> str:
        """Pass what an inquiry says of each cut's array."""
        for cut, symbol in zip(self.cuts, slot.symbols, strict=True):
            hidden = find(cut.scope, function) not in (None, PERHAPS)
            if hidden or symbol.attributes & sym.OPTIONAL:
                raise Refused("outline-variable", f"the bounds of {slot.name} cannot be passed")
        actuals = [f"{self.word(function)}({each}, {dimension + 1})" for each in slot.actuals]
        return self.extra(f"{slot.spelled}_{function}{dimension + 1}", actuals)

    def _lower(self, slot: Slot, dimension: int) -> str:
        lows = {self._literal_lower(symbol, dimension) for symbol in slot.symbols}
        if len(lows) == 1 and (low := lows.pop()) is not None:
            return "" if low == 1 else str(low)
        shape = slot.symbols[0].shape
        bound = shape[dimension] if shape else None
        if isinstance(bound, Range) and bound.low and self._is_repeatable(slot, [bound.low]):
            return self._repeat(slot, bound.low)
        return self._asked(slot, "lbound", dimension)

    def _literal_lower(self, symbol: Symbol, dimension: int) -> int | None:
        if symbol.shape is None:
            return 1 if symbol in self.host.sections else None
        bound = symbol.shape[dimension]
        if not isinstance(bound, Range) or bound.low is None:
            return 1
        return None if names_in([bound.low]) else bounds(symbol, dimension)[0]

    def _shape(self, slot: Slot) -> str:
        symbol, rank = slot.symbols[0], slot.symbols[0].rank
        if symbol.attributes & (sym.ALLOCATABLE | sym.POINTER):
            return ", ".join(":" * rank)
        explicit = all(map(is_contiguous, slot.symbols)) and not slot.is_target
        if explicit and self._is_repeatable(slot, symbol.shape or []):
            return ", ".join(self._repeat(slot, bound) for bound in symbol.shape or [])
        lows = [self._lower(slot, dimension) for dimension in range(rank)]
        assumed = set(map(is_assumed_size, slot.symbols))
        in_sequence = all(map(is_contiguous, slot.symbols)) and symbol in self.sequences
        if True not in assumed and not in_sequence:
            return ", ".join(f"{low}:" for low in lows)
        if True in assumed and (not explicit or False in assumed):
            raise Refused(
                "outline-variable", f"{slot.name} has assumed size, and cannot be passed so"
            )
        highs = [self._asked(slot, "ubound", dimension) for dimension in range(rank - 1)]
        highs.append("*" if True in assumed else self._asked(slot, "ubound", rank - 1))
        return ", ".join(
            f"{low}:" * bool(low) + high for low, high in zip(lows, highs, strict=True)
        )

    def _length(self, slot: Slot) -> str:
        symbol = slot.symbols[0]
        if type_of(symbol).base != CHARACTER:
            return ""
        lengths = [length_of(each) for each in slot.symbols]
        deferred = {isinstance(length, Range) for length in lengths}
        if len(deferred) > 1:
            raise Refused("outline-unlike", f"the copies differ in the length of {slot.name}")
        if deferred.pop():
            return ":"
        if not slot.is_local:
            return "*"
        return "" if lengths[0] is None else self._repeat(slot, lengths[0])

    def _declare(self, slot: Slot) -> None:
        symbol, word = slot.symbols[0], self.word
        status = symbol.attributes & (sym.ALLOCATABLE | sym.POINTER)
        if slot.is_local:
            length = length_of(symbol)
            sizes = ([] if status else symbol.shape or []) + (
                [] if length is None or isinstance(length, Range) else [length]
            )
            sized = symbol.rank and not status or type_of(symbol).base == CHARACTER
            if sized and not self._is_repeatable(slot, sizes):
                slot.is_local = False
                self.signature.give_intent(slot)
        parts = [self.type_text(symbol, self._length(slot))]
        parts += [word(text) for bit, text in _CARRIED.items() if symbol.attributes & bit]
        parts += [word("target")] * (slot.is_target and not symbol.attributes & sym.POINTER)
        entity = slot.spelled + (f"({self._shape(slot)})" if symbol.rank else "")
        if slot.is_local:
            self.locals.append((", ".join(parts), entity))
            return
        if symbol.rank and not status and not slot.is_target and ":)" in entity:
            parts += [word("contiguous")] * all(map(is_contiguous, slot.symbols))
        elif symbol.attributes & sym.POINTER and symbol in self.host.contiguous:
            parts.append(word("contiguous"))
        parts += [word(f"intent({slot.intent})")] * bool(slot.intent)
        parts += [word("optional")] * bool(symbol.attributes & sym.OPTIONAL)
        (self.arrays if symbol.rank else self.scalars).append((", ".join(parts), entity))
        self.arguments.append((slot.spelled, slot.actuals))

    def _constant(self, column: Column) -> None:
        """Make an argument of a constant that differs."""
        assert column.type is not None
        symbol, (line, leaf) = column.symbols[0], column.places[0]
        kind = getattr(leaf, "kind", None)
        if symbol is not None and symbol.spec is not None and symbol.scope.unit is not None:
            type = self.type_text(symbol, "*")
        elif kind is not None and column.type.base != CHARACTER:
            type = f"{self.word(column.type.base)}({line.text[kind.start : kind.end]})"
        elif column.type is sym.DOUBLE:
            type = self.word("double precision")
        else:
            type = self._computed_type(column.type, "*")
        wanted = (
            f"{column.texts[0]}_arg"
            if symbol is not None
            else _NOUNS.get(column.type.base, "constant")
        )
        name = self.extra(wanted, column.texts, type)
        for line, leaf in column.places:
            self.renamed.setdefault(line, []).append((leaf.start, leaf.end, name))


_NOUNS = {"integer": "number", "real": "amount", "logical": "switch", CHARACTER: "text"}
