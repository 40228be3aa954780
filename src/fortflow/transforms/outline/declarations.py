"""Writes the new routine's specification part.

Invariant: an argument has the bounds, length and attributes that its variable had. A bound is
repeated only where it still has the value that sized the array, and is passed otherwise.
"""

from typing import Final

from fortflow.analysis.accesses.storage import has_any_length
from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, use_statements
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Replacement
from fortflow.edit.traits import calls_in, is_assumed_size, is_contiguous
from fortflow.edit.typespecs import attribute_words
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import bounds, element_width, evaluate, length_of, type_of
from fortflow.semantics.kinds import defaults
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Symbol
from fortflow.semantics.varying_types import shape_varies
from fortflow.source.branches import Branch
from fortflow.source.lines import Line
from fortflow.syntax.expressions import CHARACTER, Apply, Expr, Literal, Mark, Name, Range
from fortflow.syntax.walk import names_in
from fortflow.transforms.outline.cut import parts_of
from fortflow.transforms.outline.likeness import Column
from fortflow.transforms.outline.names import ARRAY, LOCAL, SCALAR, Entry, Names
from fortflow.transforms.outline.signature import Signature, Slot
from fortflow.transforms.outline.varying import is_absent

_CARRIED: Final = sym.ALLOCATABLE | sym.POINTER | sym.VOLATILE
_DEFERRED: Final = sym.ALLOCATABLE | sym.POINTER
_OPTIONAL_VALUE: Final = sym.OPTIONAL | sym.VALUE
_ARITHMETIC: Final = {"max", "min", "abs", "mod", "modulo", "int"}
_INQUIRIES: Final = {"size", "lbound", "ubound", "len"}
_NOUNS: Final = {"integer": "number", "real": "amount", "logical": "switch", CHARACTER: "text"}


class Undeclarable(Refused):
    """A variable cannot be declared anew, though host association might still reach it."""

    def __init__(self, name: str, cause: Refused) -> None:
        super().__init__(cause.code, cause.reason)
        self.name = name


class Declarations:
    def __init__(self, signature: Signature, taken: set[str]) -> None:
        self.signature, self.cuts = signature, signature.cuts
        self.cut, self.host = signature.cut, signature.host
        self.word = self.host.writer.word
        self.names = names = Names(signature, taken, self._require)
        self.renamed: dict[Line, list[Replacement]] = {}
        self._extras: list[tuple[str, list[str]]] = []
        self._declared: set[str] = set()
        self._is_ordered = False  # a kind or a constant depends on a variable
        for name in signature.others:
            names.need(self.cut.scope, name)
        for name in sorted({site.name for site in signature.values[0].sites if "(" in site.name}):
            if find(self.cut.scope, name) not in (None, PERHAPS):
                names.need(self.cut.scope, name)
        for slot in list(signature.slots.values()):
            self._declare(slot)
        for column in signature.constants:
            self._constant(column)
        for site in signature.values[0].sites:
            for target in site.form.targets:
                names.single_out(target.key)

    @property
    def arguments(self) -> list[tuple[str, list[str]]]:
        """Each dummy, and each cut's actual for it."""
        slots = [slot for slot in self.signature.slots.values() if not slot.is_local]
        procedures = [(name, [name] * len(self.cuts)) for name in self.names.procedures]
        return [(slot.spelled, slot.actuals) for slot in slots] + procedures + self._extras

    def rows(self) -> list[Row]:
        rows = self._imports()
        if not self.signature.perhaps_implicit:
            rows.append(code(self.word("implicit none")))
        merged: dict[tuple[int, str, int], list[Entry]] = {}
        for index, entry in enumerate(self.names.entries):
            alone = self._is_ordered or not entry.entity
            key = (0 if self._is_ordered else entry.group, entry.type, index if alone else -1)
            merged.setdefault(key, []).append(entry)
        for key in sorted(merged, key=lambda key: key[0]):
            entities = ", ".join(entry.entity for entry in merged[key])
            rows += merged[key][0].rows if not entities else [code(f"{key[1]} :: {entities}")]
        return rows + self._groups()

    def _imports(self) -> list[Row]:
        """Return the USE statements, each under the conditions of the one that it repeats."""
        signature, rows = self.signature, []
        branches: dict[Branch | None, list[tuple[Import, str]]] = {}
        for name, imports in self.names.imports.items():
            for each in imports:
                branches.setdefault(each.branch, []).append((each, name))
        for branch, pairs in branches.items():
            uses = use_statements(self.host.writer, pairs)
            rows += self.host.in_branch(branch, uses, signature.branch, signature.line)
        return rows

    def _groups(self) -> list[Row]:
        """Return the COMMON and NAMELIST statements and the statement functions."""
        signature, word = self.signature, self.word
        groups = [("common", name, [m.name for m in ms]) for name, ms in signature.commons.items()]
        groups += [("namelist", each.name, each.details().members) for each in signature.namelists]
        rows = []
        for verb, name, members in groups:
            listed = ", ".join(signature.spelled.get(member, member) for member in members)
            rows.append(code(f"{word(verb)} /{name or ' '}/ {listed}"))
        for stmt in sorted(signature.formulas, key=self.host.caller.index.__getitem__):
            rows += signature.copy(stmt.line)
        return rows

    def extra(self, wanted: str, actuals: list[str], type: str = "", intent: str = "in") -> str:
        """Add a scalar argument of our own, which is an integer unless it has another type."""
        name, attribute = self.names.fresh(wanted), self.word(f"intent({intent})")
        self.names.entries.append(
            Entry(SCALAR, f"{type or self.word('integer')}, {attribute}", name)
        )
        self._extras.append((name, actuals))
        return name

    def _require(self, symbol: Symbol, spelled: str, is_bound: bool) -> None:
        """Declare a variable before the declaration that names it."""
        signature, name = self.signature, symbol.name
        slot = signature.slots.get(name)
        if slot is None:
            if len(self.cuts) > 1 or self.cut.regions or name in self.names.meanings:
                raise Refused("outline-variable", f"a declaration depends on the variable {name}")
            if is_absent(symbol, signature.branch) or not signature.can_repeat(symbol):
                raise Refused("outline-cpp", f"cpp decides how '{name}' is declared")
            slot = signature.add_slot(name, [symbol], [spelled])
        if slot.symbols[0] is not symbol or find(self.cut.scope, name) is not symbol:
            raise Refused("hidden-name", f"'{name}' would have two meanings in the new routine")
        self._is_ordered |= not is_bound
        self._declare(slot)

    def _is_repeatable(self, slot: Slot, exprs: list[Expr]) -> bool:
        """Tell whether the first cut's bounds or length hold in the new routine, for every cut."""
        symbol, signature = slot.symbols[0], self.signature
        exprs = exprs + [other for expr in exprs for _, other in signature.other_readings(expr)]
        names = names_in(exprs)
        home = signature.home(symbol)
        if not home.varying.has_one_shape(symbol):
            return False
        if any(calls_in(home.body, home.line_of(home.scope, expr), expr) for expr in exprs):
            return False
        if len(set(slot.symbols)) > 1:
            shapes = {
                (*[bounds(each, n) for n in range(each.rank)], element_width(each))
                for each in slot.symbols
            }
            known = all(None not in bounds(symbol, n) for n in range(symbol.rank))
            sized = type_of(symbol).base != CHARACTER or element_width(symbol) >= 0
            if len(shapes) > 1 or any(map(shape_varies, slot.symbols)):
                return False
            if not known or not sized or names:
                return False
        if symbol.scope.owner() is not self.host.scope and names:
            return False
        calls = [part for part in parts_of(exprs) if isinstance(part, Apply) and part.args]
        # Only locals come after the arrays that an inquiry would ask about.
        asked = {c.args[0] for c in calls if slot.is_local and _function(c) in _INQUIRIES}
        return all(self._is_unchanged(symbol, name, name in asked) for name in names)

    def _is_unchanged(self, sized: Symbol, name: Name, is_asked: bool) -> bool:
        """Tell whether a name in a bound gives what it gave on entry to the old routine."""
        meant, host = find(sized.scope, name.name), self.host
        if meant is not find(self.cut.scope, name.name):
            return False
        if meant is None:
            return name.name in _ARITHMETIC or name.name in _INQUIRIES
        if host.is_undeclared(meant, name.name.upper()):
            return True
        if meant.kind == sym.CONSTANT:
            return self.signature.sees(meant) or self.signature.can_repeat(meant)
        if meant.varies:
            return False
        if len(self.cuts) > 1 or self.cut.regions or name.name in self.signature.others:
            return False
        if meant.attributes & (_DEFERRED | sym.OPTIONAL) or meant.scope is not host.scope:
            return False
        if is_asked:
            return meant.attributes & sym.DUMMY != 0 and not host.unit.entries
        return not meant.rank and host.caller.never_changes(meant)

    def _repeat(self, slot: Slot, expr: Expr) -> str:
        return self.names.text(slot.symbols[0].scope, expr, is_bound=True)

    def _asked(self, slot: Slot, function: str, dimension: int) -> str:
        """Pass what an inquiry says of each cut's array."""
        for cut, symbol in zip(self.cuts, slot.symbols, strict=True):
            hidden = find(cut.scope, function) not in (None, PERHAPS)
            if hidden or symbol.attributes & sym.OPTIONAL:
                raise Refused("outline-variable", f"the bounds of {slot.name} cannot be passed")
        actuals = [f"{self.word(function)}({each}, {dimension + 1})" for each in slot.actuals]
        return self.extra(f"{slot.spelled}_{function}{dimension + 1}", actuals)

    def _lower(self, slot: Slot, dimension: int) -> str:
        shape = slot.symbols[0].shape
        bound = shape[dimension] if shape else None
        low = bound.low if isinstance(bound, Range) else None
        varies = any(each.varies & sym.OTHER_BOUNDS for each in slot.symbols)
        if low and not varies and self._is_repeatable(slot, [low]):
            return self._repeat(slot, low)
        rows = zip(self.cuts, slot.symbols, strict=True)
        lows = {
            1 if cut.host.selectors.starts_at_one(each) else _literal_lower(each, own, dimension)
            for cut, each in rows
            for own in self.signature.home(each).varying.shapes(each)
        }
        if len(lows) == 1 and (value := lows.pop()) is not None:
            return "" if value == 1 else str(value)
        return self._asked(slot, "lbound", dimension)

    def _shape(self, slot: Slot) -> tuple[str, bool]:
        """Return an array's bounds, and whether it must be declared CONTIGUOUS."""
        symbol, rank = slot.symbols[0], slot.symbols[0].rank
        rows = list(zip(self.signature.values, slot.symbols, strict=True))
        declared = all(each.attributes & sym.CONTIGUOUS for _, each in rows)
        if rank == sym.ANY_RANK:
            return "..", declared
        if slot.attributes & _DEFERRED:
            return ", ".join(":" * rank), declared
        explicit = all(map(is_contiguous, slot.symbols))
        # Only an assumed shape tells a compiler that a target may change in other ways.
        if explicit and not slot.is_overlapped and self._is_repeatable(slot, symbol.shape or []):
            return ", ".join(self._repeat(slot, bound) for bound in symbol.shape or []), False
        sequenced = any(each.name in values.passing.sequences for values, each in rows)
        sequenced = sequenced or any(map(has_any_length, slot.symbols))
        # Before Fortran 2008, no CONTIGUOUS can keep a buffer from being copied.
        is_old = not self.host.caller.accepts(2008)
        sequenced = sequenced or (is_old and any(v.flow.is_pending(each) for v, each in rows))
        open_ended = {is_assumed_size(each) for each in slot.symbols}
        needs_storage = True in open_ended or (sequenced and (explicit or declared))
        if len(open_ended) > 1 or (needs_storage and slot.is_overlapped):
            raise Refused("outline-variable", f"the shape of {slot.name} cannot be passed")
        lows = [self._lower(slot, dimension) for dimension in range(rank)]
        if not needs_storage or not explicit:
            shape = ", ".join(f"{low}:" for low in lows)
            return shape, (explicit or declared) and not (slot.is_overlapped or is_old)
        last = ["*"] * open_ended.pop()
        highs = [self._asked(slot, "ubound", n) for n in range(rank - len(last))] + last
        pairs = zip(lows, highs, strict=True)
        return ", ".join(f"{low}:{high}" if low else high for low, high in pairs), False

    def _length(self, slot: Slot) -> str:
        if type_of(slot.symbols[0]).base != CHARACTER:
            return ""
        lengths = [length_of(each) for each in slot.symbols]
        deferred = {isinstance(length, Range) for length in lengths}
        if len(deferred) > 1:
            raise Refused("outline-unlike", f"the copies differ in the length of {slot.name}")
        if deferred.pop():
            return ":"
        is_plain = slot.is_local or self._has_constant_length(slot, lengths[0])
        if not is_plain and not self._keeps_length_if_absent(slot, lengths[0]):
            return "*"
        return "" if lengths[0] is None else self._repeat(slot, lengths[0])

    def _has_constant_length(self, slot: Slot, length: Expr | None) -> bool:
        """Such a length is repeated, so that LEN stays a constant expression."""
        if any(each.attributes & sym.ASSOCIATE or element_width(each) < 0 for each in slot.symbols):
            return False
        parts = [] if length is None else [length]
        found = [find(slot.symbols[0].scope, name.name) for name in names_in(parts)]
        is_constant = all(each is not None and each.kind == sym.CONSTANT for each in found)
        return is_constant and self._is_repeatable(slot, parts)

    def _keeps_length_if_absent(self, slot: Slot, length: Expr | None) -> bool:
        """Compilers give LEN of an absent string where its declaration does."""
        if not slot.attributes & sym.OPTIONAL or length is None or isinstance(length, Mark):
            return False
        return len(self.cuts) == 1 and self._is_repeatable(slot, [length])

    def _can_be_sized(self, slot: Slot) -> bool:
        symbol, length = slot.symbols[0], length_of(slot.symbols[0])
        shape = [] if symbol.attributes & _DEFERRED else symbol.shape or []
        sizes = shape + ([] if length is None or isinstance(length, Range) else [length])
        is_sized = bool(shape) or type_of(symbol).base == CHARACTER
        return not is_sized or self._is_repeatable(slot, sizes)

    def _declare(self, slot: Slot) -> None:
        if slot.name in self._declared:
            return
        self._declared.add(slot.name)
        try:
            self.names.entries.append(self._entry(slot))
        except Undeclarable:
            raise
        except Refused as refused:
            raise Undeclarable(slot.name, refused) from None

    def _entry(self, slot: Slot) -> Entry:
        symbol, word = slot.symbols[0], self.word
        if slot.is_local and not self._can_be_sized(slot):
            if slot.is_common or is_absent(symbol, self.signature.branch):
                raise Refused("outline-variable", f"the size of {slot.name} cannot be repeated")
            self.signature.make_argument(slot)
        parts = [self.names.type_text(symbol, self._length(slot))]
        parts += attribute_words(slot.attributes & _CARRIED, word)
        parts += [word("target")] * (slot.is_target and not slot.attributes & sym.POINTER)
        shape, is_dense = self._shape(slot) if symbol.rank else ("", False)
        parts += [word("contiguous")] * is_dense
        if not slot.is_local:
            parts += [word(f"intent({slot.intent})")] * bool(slot.intent)
            parts += [word("optional")] * bool(symbol.attributes & sym.OPTIONAL)
            if any(each.attributes & _OPTIONAL_VALUE == _OPTIONAL_VALUE for each in slot.symbols):
                # gfortran takes an absent one for present if it is passed on by reference.
                if slot.intent != "in" or len(set(slot.symbols)) > 1:
                    raise Refused("outline-variable", f"{slot.name} is an OPTIONAL with VALUE")
                parts.append(word("value"))
        group = LOCAL if slot.is_local else ARRAY if symbol.rank else SCALAR
        type, entity = ", ".join(parts), slot.spelled + f"({shape})" * bool(shape)
        if is_absent(symbol, self.signature.branch):
            rows = self.signature.where_declared(symbol, [code(f"{type} :: {entity}")])
            return Entry(group, "", "", tuple(rows))
        return Entry(group, type, entity)

    def _constant(self, column: Column) -> None:
        """Make an argument of a constant that differs."""
        assert column.type is not None
        symbol, (line, leaf) = column.symbols[0], column.places[0]
        kind = leaf.kind if isinstance(leaf, Literal) else None
        if symbol is not None and symbol.spec is not None and symbol.scope.unit is not None:
            type = self.names.type_text(symbol, "*")
        elif kind is not None and column.type.base != CHARACTER:
            type = f"{self.word(column.type.base)}({line.text[kind.start : kind.end]})"
        elif column.type is defaults(self.host.scope).double:
            type = self.word("double precision")
        else:
            type = self.names.computed_type(column.type, "*")
        noun = _NOUNS.get(column.type.base, "constant")
        name = self.extra(noun if symbol is None else f"{column.texts[0]}_arg", column.texts, type)
        for line, leaf in column.places:
            self.renamed.setdefault(line, []).append((leaf.start, leaf.end, name))


def _function(call: Apply) -> str:
    return call.base.name if isinstance(call.base, Name) else ""


def _literal_lower(symbol: Symbol, shape: list[Expr], dimension: int) -> int | None:
    if not shape:
        return None
    bound = shape[dimension]
    if not isinstance(bound, Range) or bound.low is None:
        return 1
    return None if names_in([bound.low]) else evaluate(bound.low, symbol.scope)
