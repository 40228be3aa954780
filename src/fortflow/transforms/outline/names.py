"""Repeats, for a new routine, the imports, constants, types and procedures that it names.

Invariant: every name in the moved statements means what it meant in the routine that they left.
"""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple

from fortflow.edit.cpp import macros_of
from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, find_imports, is_ambiguous, meaning
from fortflow.edit.new_names import unused
from fortflow.edit.rows import Row, code
from fortflow.edit.spelling import Spelling
from fortflow.edit.typespecs import can_write, character_text, spec_text
from fortflow.edit.units import interface_rows, names_with
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import implicit_type_varies, length_of, type_of, value_of
from fortflow.semantics.declare import INTRINSIC_PREFIX
from fortflow.semantics.derived import defined_types
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.kinds import default_name, why_kinds_vary
from fortflow.semantics.lookup import PERHAPS, find, implicit_rule, lineage, visible
from fortflow.semantics.modules import module_scope
from fortflow.semantics.procedures import is_indirect
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.semantics.variation import is_always_public, is_declared_in, name_varies
from fortflow.source.lines import VARIES
from fortflow.syntax.declarations import Declaration, Interface, TypeDefinition, Unit
from fortflow.syntax.declarations import Import as ImportStatement
from fortflow.syntax.expressions import CHARACTER, Expr
from fortflow.syntax.walk import names_in, own_names, own_statements
from fortflow.transforms.outline.signature import Signature

# The groups of declarations, in the order in which they are best read.
FIRST, SCALAR, ARRAY, LOCAL = range(4)

_MEASURES: Final = {"size", "shape", "lbound", "ubound", "len", "sizeof", "storage_size"}


class Entry(NamedTuple):
    """One declaration: a type with its attributes and an entity, or else finished rows."""

    group: int
    type: str
    entity: str
    rows: tuple[Row, ...] = ()


def _is_intrinsic_by_use(symbol: Symbol) -> bool:
    """Tell whether only a statement such as `p => cos` shows it to be an intrinsic."""
    if not symbol.attributes & sym.INTRINSIC or symbol.scope.kind != sym.ROUTINE_SCOPE:
        return False
    return symbol.name not in names_with(symbol.scope.unit, "intrinsic")


class Names:
    """`declare` is called with each variable that a declaration needs, and its spelling."""

    def __init__(
        self, signature: Signature, taken: set[str], declare: Callable[[Symbol, str, bool], None]
    ) -> None:
        self.signature, self.declare = signature, declare
        self.cut, self.host = signature.cut, signature.host
        self.word = self.host.writer.word
        self.taken = taken | signature.spelled.keys() | signature.slots.keys()
        self.imports: dict[str, list[Import]] = {}
        self.meanings: dict[str, frozenset[str]] = {}
        self.entries: list[Entry] = []  # each after those that it needs
        self.procedures: list[str] = []  # those that become arguments
        self.only_called: list[Symbol] = []  # dummies that only calls show to be procedures

    def _add(self, symbol: Symbol | None, *rows: Row) -> None:
        """Add a declaration, which repeats that of the symbol if there is one."""
        own = rows if symbol is None else self.signature.where_declared(symbol, [*rows])
        self.entries.append(Entry(FIRST, "", "", tuple(own)))

    def fresh(self, wanted: str) -> str:
        name = unused(wanted, self._is_free)
        self.taken.add(name.lower())
        return name

    def _is_free(self, name: str) -> bool:
        if name in self.taken or name in self.signature.slots or name in self.cut.mentions:
            return False
        is_macro = name in macros_of(self.host.source).names
        return not is_macro and find(self.cut.scope, name) in (None, PERHAPS)

    def need(self, scope: Scope, name: str) -> None:
        """Make a name mean in the new routine what it means in a scope."""
        wanted = meaning(scope, name)
        if self.meanings.get(name, wanted) != wanted or name in self.signature.slots:
            raise Refused("hidden-name", f"'{name}' would have two meanings in the new routine")
        if name in self.meanings:
            return
        self.meanings[name] = wanted
        self.taken.add(name)
        signature, host, symbol = self.signature, self.host, find(scope, name)
        if symbol is PERHAPS:
            hides = any(each.scope.wildcards or each.scope.open for each in signature.left)
            if intrinsic(name) is None and (
                hides or find(signature.container, name) is not PERHAPS
            ):
                raise Refused(
                    "missing-declaration", f"'{name}' is declared out of sight; add its module"
                )
        elif symbol is None:
            unit = (host.outer or host).unit
            is_own = name == unit.name.name or any(name == e.name.name for e in unit.entries)
            is_function = name in host.functions and name not in host.subroutines
            if is_function and not is_own and not intrinsic(name):
                self._procedure(Symbol(name, sym.VARIABLE, scope.owner()))
        elif meaning(signature.container, name) != wanted or self._may_differ(scope, name):
            self._repeat(scope, name, symbol)
        elif signature.is_internal and (self._is_only_typed(symbol) or self._is_misread(symbol)):
            self._procedure(symbol)
        elif _is_intrinsic_by_use(symbol) or self._is_typed_intrinsic(symbol):
            self._repeat(scope, name, symbol)

    def _may_differ(self, scope: Scope, name: str) -> bool:
        """Tell whether the old routine imports a name that its host may lack, or mean otherwise."""
        signature = self.signature
        if not any(visible(each.scope, name) for each in signature.left):
            return False
        container, branch = signature.container, signature.branch
        varies = name_varies(scope, name, branch) or name_varies(container, name, branch)
        return varies or not is_declared_in(container, name, branch)

    def _check_imports(self, name: str, imports: list[Import]) -> None:
        """Refuse to list a name that some configuration of its module may not have."""
        scope = self.cut.scope
        scopes = [*self.cut.outer_scopes, *(each.scope for each in self.signature.left)]
        is_listed = any(name in each.imports for each in scopes)
        for each in imports:
            key = INTRINSIC_PREFIX * each.intrinsic + each.module
            module = module_scope(scope.library, key, scope.file)
            is_sure = (is_listed and len(imports) == 1) or is_always_public(module, each.name)
            if each.flags & VARIES or not is_sure:
                raise Refused("outline-cpp", f"cpp decides where '{name}' is imported from")

    def _check_repeatable(self, symbol: Symbol) -> None:
        if not self.signature.can_repeat(symbol):
            raise Refused("outline-cpp", f"cpp decides how '{symbol.name}' is declared")

    def _is_typed_intrinsic(self, symbol: Symbol) -> bool:
        """Such a name is a variable to a host that no longer calls it."""
        is_own = symbol.scope is self.host.scope and symbol.spec is not None
        return is_own and symbol.name in self.host.intrinsics

    def _is_misread(self, symbol: Symbol) -> bool:
        """After a CALL in an internal procedure, gfortran takes the host's pointer for none."""
        is_pointer = symbol.kind == sym.PROCEDURE and symbol.attributes & sym.POINTER != 0
        is_called = symbol.scope is self.host.scope and symbol.name in self.host.subroutines
        passing = self.signature.values[0].passing
        return is_pointer and is_called and symbol.name in passing.after_call

    def _is_only_typed(self, symbol: Symbol) -> bool:
        """Only a call shows that such a name is a function, and the calls may all have moved."""
        if symbol.kind != sym.VARIABLE or symbol.rank or symbol.name not in self.host.functions:
            return False
        if symbol.attributes & sym.DUMMY:
            return symbol.scope is self.host.scope
        return not symbol.attributes and not intrinsic(symbol.name)

    def single_out(self, key: str) -> None:
        """Import a procedure that is called by another name, if its own has two meanings.

        In a contained procedure, gfortran looks for that name and finds it ambiguous.
        """
        name, container = key.rpartition("::")[2], self.signature.container
        if name in self.taken or not is_ambiguous(container, name):
            return
        for each in find_imports(container, name, container):
            module = module_scope(container.library, each.module, container.file)
            if meaning(module, each.name) == {key}:
                self.imports.setdefault(name, []).append(each)
                self.taken.add(name)

    def _repeat(self, scope: Scope, name: str, symbol: Symbol) -> None:
        host = self.host
        is_called = symbol.kind == sym.VARIABLE and not host.is_data(symbol)
        if symbol.scope.kind in (sym.MODULE_SCOPE, sym.MISSING_SCOPE):
            in_block = any(symbol in visible(each, name) for each in self.cut.outer_scopes)
            source = (symbol.scope, symbol.name) if in_block else (scope, name)
            imports = self.imports[name] = find_imports(*source, self.signature.container)
            self._check_imports(name, imports)
        elif symbol.kind == sym.CONSTANT:
            self._constant(symbol)
        elif self._is_typed_intrinsic(symbol) and scope.dialect.standard:
            # It is an external function if that standard has no such intrinsic.
            self._add(symbol, code(f"{self.declared_type(symbol)} :: {self._spelled(name)}"))
        elif symbol.attributes & sym.INTRINSIC or (is_called and name in host.intrinsics):
            self._add(symbol, code(f"{self.word('intrinsic')} :: {self._spelled(name)}"))
        elif (is_called or symbol.kind == sym.PROCEDURE) and not symbol.attributes & sym.DEFINED:
            self._procedure(symbol)
        else:
            raise Refused(
                "outline-variable", f"'{name}' is the routine's own, and cannot be passed"
            )

    def _spelled(self, name: str) -> str:
        return self.signature.spelled.get(name, name)

    def _procedure(self, symbol: Symbol) -> None:
        """Declare an external procedure, or make an argument of one that is chosen at run time."""
        word, host, spec = self.word, self.host, symbol.spec
        name = self._spelled(symbol.name)
        self._check_repeatable(symbol)
        if symbol.attributes & sym.POINTER and host.shares(symbol.name):
            raise Refused("outline-variable", f"internal procedures share the pointer {name}")
        carried = [word("pointer")] * bool(symbol.attributes & sym.POINTER)
        carried += [word("optional")] * bool(symbol.attributes & sym.OPTIONAL)
        if symbol.more is not None and symbol.more.unit is not None:
            self._interface(symbol, symbol.more.unit)
            for attribute in carried:
                self._add(symbol, code(f"{attribute} :: {name}"))
        elif spec is not None and spec.base == "procedure":
            is_untyped = spec.name is None and symbol.name in host.functions - host.subroutines
            is_bound = symbol.more is not None and symbol.more.binding
            if spec.result is not None or is_untyped or is_bound:
                raise Refused("outline-variable", f"the interface of {name} cannot be repeated")
            interface = "" if spec.name is None else self.text(symbol.scope, spec.name)
            self._add(
                symbol,
                code(", ".join([f"{word('procedure')}({interface})", *carried]) + f" :: {name}"),
            )
        else:
            is_function = symbol.name in host.functions and symbol.name not in host.subroutines
            type = [self.declared_type(symbol)] if spec or is_function else []
            words = [word("external"), *carried]
            for head in [", ".join([*type, *words])] if type else words:
                self._add(symbol, code(f"{head} :: {name}"))
            is_bare = symbol.name not in names_with(symbol.scope.unit, "external")
            if is_bare and symbol.attributes & sym.DUMMY:
                self.only_called.append(symbol)
        if is_indirect(symbol):
            self.procedures.append(name)

    def _interface(self, symbol: Symbol, unit: Unit) -> None:
        stmts, host, scope = own_statements(unit), self.host, symbol.scope
        for stmt in [each for each in stmts if isinstance(each, ImportStatement)]:
            declared = {
                e.name.name for d in stmts if isinstance(d, Declaration) for e in d.entities
            }
            unlisted = own_names(unit) - declared - {name.name for name in unit.dummies}
            for name in [each.name for each in stmt.names] or sorted(unlisted):
                if find(scope, name) not in (None, PERHAPS, symbol):
                    self.need(scope, name)
        outer = [] if scope.unit is None else scope.unit.declarations
        is_abstract = any(
            isinstance(d, Interface) and d.abstract and unit in d.members for d in outer
        )
        self.signature.check_macros(unit.line.file, unit.line.first, unit.end.last)
        self._add(symbol, *interface_rows(host.routine.file, unit, host.writer, is_abstract))

    def text(self, scope: Scope, expr: Expr, is_bound: bool = False) -> str:
        """Return a part of a declaration, and bring in what it names."""
        line = self.host.line_of(scope, expr)
        if line is None:
            raise Refused("outline-variable", "a declaration cannot be repeated")
        readings = [(line, expr), *self.signature.other_readings(expr)]
        names = [(each, name) for each, part in readings for name in names_in([part])]
        for reading, name in names:
            symbol, slot = find(scope, name.name), self.signature.slots.get(name.name)
            is_slot = slot is not None and slot.symbols[0] is symbol
            is_seen = symbol and not is_slot and not is_bound and self.signature.sees(symbol)
            if self.host.is_undeclared(symbol, reading.text[name.start : name.end]):
                continue
            if symbol is None or is_seen or not self.host.is_data(symbol):
                self.need(scope, name.name)
            elif is_bound or _MEASURES.isdisjoint(each.name for _, each in names):
                self.declare(symbol, reading.text[name.start : name.end], is_bound)
            else:
                raise Refused("outline-variable", f"a constant depends on the size of {name.name}")
        if line.file not in self.host.source.files or scope.file != self.host.scope.file:
            return line.text[expr.start : expr.end]
        if line.has_macro():
            self.signature.check_macros(line.file, line.first, line.last)
        return Spelling(self.host.source, line).slice(expr.start, expr.end)

    def declared_type(self, symbol: Symbol) -> str:
        length = length_of(symbol)
        return self.type_text(symbol, "" if length is None else self.text(symbol.scope, length))

    def _constant(self, symbol: Symbol) -> None:
        scope, initial, entity = symbol.scope, symbol.initial, self._spelled(symbol.name)
        if initial is None or not self.signature.can_repeat(symbol):
            raise Refused("outline-variable", f"the constant {symbol.name} cannot be repeated")
        type = self.declared_type(symbol)
        if symbol.shape is not None:
            entity += f"({', '.join(self.text(scope, bound) for bound in symbol.shape)})"
        counted = value_of(symbol) if self.host.line_of(scope, initial) is None else None
        value = self.text(scope, initial) if counted is None else str(counted)  # an enumerator
        self._add(symbol, code(f"{type}, {self.word('parameter')} :: {entity} = {value}"))

    def type_text(self, symbol: Symbol, length: str) -> str:
        scope: Scope | None = symbol.scope
        spec = symbol.spec
        if symbol.varies & sym.OTHER_TYPE:
            self._check_repeatable(symbol)
        if spec is None and symbol.scope.kind != sym.CONSTRUCT_SCOPE:
            if implicit_type_varies(symbol.scope, symbol.name):
                raise Refused("outline-cpp", f"cpp may change the implicit type of {symbol.name}")
            scope, spec = implicit_rule(symbol.scope, symbol.name)
        elif spec is None:
            model = self.host.selectors.model(symbol)
            if model is not None and self._can_name_kind(model):
                scope, spec = model.scope, model.spec
            elif model is not None and (like := self._something_like(model)):
                base, kind = type_of(symbol).base, f"{self.word('kind')}({like})"
                if base == CHARACTER:
                    return character_text(self.word, length, kind)
                return f"{self.word(base)}({kind})"
        if spec is None or scope is None:
            return self.computed_type(type_of(symbol), length)
        if not can_write(spec):
            raise Refused("outline-variable", f"the type of {symbol.name} cannot be repeated")
        return spec_text(spec, self.word, partial(self.text, scope), length)

    def computed_type(self, type: Type, length: str) -> str:
        """Write the type of what has no declaration: an associate name or a literal."""
        if type.derived is not None:
            parts = [x for each in lineage(type.derived) for x in each.components.values()]
            if any(each.attributes & sym.TYPE_PARAMETER for each in parts):
                raise Refused("outline-variable", "the parameters of a type cannot be repeated")
            self.need(type.derived.scope, type.derived.name)
            return f"{self.word('class' if type.polymorphic else 'type')}({type.derived.name})"
        if type.base == sym.UNLIMITED:
            return self.word("class(*)")
        name = "" if type.base == CHARACTER else default_name(type, self.host.scope)
        if name and (name == type.base or not type.kind):
            return self.word(name)
        if type.by_build or type.origin:
            raise Refused(
                "missing-declaration", f"a type cannot be written: {why_kinds_vary([type])}"
            )
        if not type.kind:
            raise Refused("missing-declaration", "a type or a kind is unknown; add its module")
        if type.base == CHARACTER:
            return character_text(self.word, length, "" if type.kind == 1 else str(type.kind))
        return f"{self.word(type.base)}({type.kind})"

    def _something_like(self, model: Symbol) -> str:
        """Return a designator with the kind of a module's variable or component, or nothing."""
        scope, word = model.scope, self.word
        if scope.kind != sym.MODULE_SCOPE or find(self.cut.scope, "kind") not in (None, PERHAPS):
            return ""
        owners = [t for t in defined_types(scope) if t.components.get(model.name) is model]
        name = owners[0].name if owners else model.name
        if not owners and model.kind not in (sym.VARIABLE, sym.CONSTANT):
            return ""
        if not self._can_name(scope, name) or name in self.signature.slots:
            return ""
        self.need(scope, name)
        if not owners:
            return name
        # A pointer has no storage to make or to finalise, and CLASS serves an abstract type too.
        pointer, keyword = self.fresh(f"{name}_model"), "type"
        stmts = [] if scope.unit is None else scope.unit.declarations
        for stmt in stmts:
            if isinstance(stmt, TypeDefinition) and stmt.name.name == name:
                keyword = "class" if "abstract" in stmt.attributes else keyword
        self._add(None, code(f"{word(keyword)}({name}), {word('pointer')} :: {pointer}"))
        return f"{pointer}%{model.name}"

    def _can_name_kind(self, model: Symbol) -> bool:
        if model.varies & sym.OTHER_TYPE:
            return False
        kind = None if model.spec is None else model.spec.kind
        if kind is not None and self.host.line_of(model.scope, kind) is None:
            return False
        return all(
            self._can_name(model.scope, name.name)
            and not self.host.is_data(find(model.scope, name.name))
            for name in names_in([kind] if kind else [])
        )

    def _can_name(self, scope: Scope, name: str) -> bool:
        """Tell whether a name of another scope is to be had here, and is free."""
        wanted, here = meaning(scope, name), meaning(self.cut.scope, name)
        if (here or self.meanings.get(name, wanted)) != wanted:
            return False
        try:
            if wanted and here != wanted:
                find_imports(scope, name, self.signature.container)
        except Refused:
            return False
        return True
