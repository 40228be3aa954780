"""Declares a dummy that stands in for a module variable.

Invariant: it has the variable's type, bounds and allocation, so that each use reads as it did.
"""

from fortflow.edit.draft import Draft
from fortflow.edit.edits import IMPORT, Refused
from fortflow.edit.imports import find_imports, meaning
from fortflow.edit.new_names import names_written
from fortflow.edit.references.tokens import Token
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Spelling
from fortflow.edit.typespecs import attribute_words, can_write, deferred_shape, spec_of, spec_text
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import evaluate, length_of
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.symbols import Symbol
from fortflow.syntax.expressions import Expr, Name, Range
from fortflow.syntax.walk import descendants, expressions, names_in

_HAS_STATUS = sym.ALLOCATABLE | sym.POINTER
_KEPT = _HAS_STATUS | sym.TARGET | sym.CONTIGUOUS
_UNFIT = {
    sym.VOLATILE | sym.ASYNCHRONOUS: "may change unseen",
    sym.COARRAY | sym.POINTEE: "is a coarray or a Cray pointee",
    sym.THREADPRIVATE: "is THREADPRIVATE",
    sym.ON_DEVICE: "has a copy on a device",
}


def check_passable(variable: Symbol) -> None:
    scope, name = variable.scope, variable.name
    whys = [why for bits, why in _UNFIT.items() if variable.attributes & bits]
    shared = [x.name for each in scope.equivalences for x in names_in(each)]
    if name in shared or any(variable in members for members in scope.commons.values()):
        whys.append("shares its storage through COMMON or EQUIVALENCE")
    if name in (scope.listed or ()):
        whys.append("is in a namelist of its module")
    if variable.varies or scope.open:
        whys.append("may be declared otherwise in another configuration, or out of sight")
    if not can_write(spec_of(variable)):
        whys.append("has a type with parameters")
    if whys:
        raise Refused(
            "signature-variable", f"`{name}` {whys[0]}, which a dummy cannot stand in for"
        )


def needs_interface(variable: Symbol) -> bool:
    return bool(variable.attributes & _KEPT)


def loses_shape(variable: Symbol) -> bool:
    """Tell whether it has fixed bounds, and its dummy is of assumed shape."""
    return bool(variable.rank) and variable.attributes & (_HAS_STATUS | sym.TARGET) == sym.TARGET


class Declarer:
    """Writes the declaration for one header, and imports the names in it."""

    def __init__(self, draft: Draft, header: Token, variable: Symbol) -> None:
        """`variable` is the symbol in its own file, whose text is at hand."""
        assert header.scope.unit is not None and variable.scope.unit is not None
        self._draft, self._header, self._variable = draft, header, variable
        self._unit, self._module = header.scope.unit, variable.scope.unit
        self._file = header.routine.file
        self._word = draft.writer(self._file).word

    def row(self, name: str, intent: str) -> Row:
        variable, word = self._variable, self._word
        spec, length = spec_of(variable), length_of(variable)
        size = "" if length is None else ":" if isinstance(length, Range) else self._value(length)
        parts = [spec_text(spec, word, self._text, size)]
        parts += [*attribute_words(variable.attributes & _KEPT, word), word(f"intent({intent})")]
        return code(f"{', '.join(parts)} :: {name}{self._shape()}")

    def _shape(self) -> str:
        """A TARGET is of assumed shape, since only then may pointers go on reaching it."""
        variable = self._variable
        if variable.attributes & _HAS_STATUS or not variable.shape:
            return deferred_shape(variable.rank)
        bounds = []
        for each in variable.shape:
            low, high = (each.low, each.high) if isinstance(each, Range) else (None, each)
            is_assumed = variable.attributes & sym.TARGET or high is None
            first = "" if low is None else self._value(low)
            last = "" if is_assumed or high is None else self._value(high)
            bounds.append(f"{first}:{last}" if first or is_assumed else last)
        return f"({', '.join(bounds)})"

    def _value(self, expr: Expr) -> str:
        """Return a bound or a length: as a number, if the names in it cannot be had."""
        try:
            with self._draft.attempt():
                return self._text(expr)
        except Refused:
            value = evaluate(expr, self._variable.scope)
            if value is None:
                raise
            return str(value)

    def _text(self, expr: Expr) -> str:
        stmts = self._module.declarations
        line = next(each.line for each in stmts if expr in descendants(expressions(each)))
        source = self._draft.program.load(self._variable.scope.file).source
        spelling = Spelling(source, line)
        if any(line.address(at) < 0 for at in range(expr.start, expr.end)):
            raise Refused(
                "edit-in-macro", f"a macro declares `{self._variable.name}`; write it out"
            )
        renames = [(x.start, x.end, self._local(x)) for x in names_in([expr])]
        changed = [each for each in renames if each[2] != line.text[each[0] : each[1]].lower()]
        return spelling.slice(expr.start, expr.end, changed)

    def _local(self, name: Name) -> str:
        """Return what the header is to call a name of the module."""
        home, scope, word = self._variable.scope, self._header.scope, name.name
        if meaning(home, word) == meaning(scope, word):
            return word
        additions = self._draft.additions(self._file, self._unit)
        host = scope.host if scope.kind == sym.INTERFACE_SCOPE else None
        if host and meaning(home, word) == meaning(host, word) and word not in scope.symbols:
            point = additions.needed(additions.points.uses, "an IMPORT")
            rows = [code(f"{self._word('import')} :: {word}")]
            additions.insert(point, IMPORT, rows, ("import", word))
            return word
        imports, written = (
            find_imports(home, word, scope),
            names_written(self._file.source, self._unit),
        )
        is_free = word not in written and find(scope, word) in (None, PERHAPS)
        local = (
            word
            if is_free
            else self._draft.names(self._header.routine).named((home.key, word), word)
        )
        additions.use(local, imports)
        return local
