"""All that declares or calls a routine, by its own name, a rename, a generic name or a binding.

Invariant: it refuses unless each place that names the routine is a header, an entry in a list, or
a call that reaches no other routine. Those that override it, or that it overrides, go with it.
"""

from typing import NamedTuple

from fortflow.edit.edits import Refused
from fortflow.edit.mentions import unseen_use
from fortflow.edit.references.changing import check_editable, check_in_sight
from fortflow.edit.references.entities import Entity, is_outside
from fortflow.edit.references.files import file_tokens
from fortflow.edit.references.search import references, under_other_names
from fortflow.edit.references.tokens import Role, Token
from fortflow.edit.signatures.procedures import only_guides_compiler
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import NO_OBJECT, Callee, Resolution, bound_callee, callee_of
from fortflow.semantics.lookup import find, find_binding, is_generic, is_incomplete
from fortflow.semantics.matching import positions
from fortflow.semantics.procedures import Signature, signature
from fortflow.semantics.resolver import describe, resolve_binding, resolve_name
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Keyword

_LISTED = (Role.REPEATED, Role.IMPORTED, Role.REMOTE, Role.LOCAL, Role.ATTRIBUTED, Role.DUMMY)


class Call(NamedTuple):
    token: Token
    node: Apply | s.Call
    interface: Signature | None  # the one that the caller sees
    passed: int  # the position of the dummy that takes the object of a binding

    @property
    def callee(self) -> Expr:
        return self.node.base if isinstance(self.node, Apply) else self.node.callee

    def positions(self) -> list[int]:
        """Return that of the dummy of each argument."""
        keywords = [x.name if isinstance(x, Keyword) else "" for x in self.node.args]
        return positions(self.interface, [x * x[:1].isalpha() for x in keywords], self.passed)


class Header(NamedTuple):
    """That of a definition or of an interface body, in one of its readings."""

    token: Token
    unit: d.Unit


class Usage:
    def __init__(self, program: Program, routine: Analyses) -> None:
        self._program, self.routine = program, routine
        unit = routine.body.unit
        self.name = unit.name.name
        self.headers: list[Header] = []
        self.calls: list[Call] = []
        self.passed: set[int] = set()  # the dummies that its bindings pass their objects to
        self.built_in: list[tuple[Token, int]] = []  # constructors and intrinsics, with arities
        self._specifics: list[Callee] = []  # of its generics, itself among them
        self._followed: set[tuple[Entity, bool]] = set()
        self._calling: dict[Apply | s.Call, Token] = {}
        if unit.kind in (d.PROGRAM, d.BLOCK_DATA):
            raise _refusal(f"`{self.name}` is no procedure, so it has no arguments")
        spelt = file_tokens(routine.file).spelt(self.name)
        self._follow(routine.file, next(x.entities for x in spelt if x.stmt is unit), False)
        self._check_headers()
        bodies = [token.routine for token, _ in self.headers if token.role is Role.DEFINED]
        self.definitions = list(dict.fromkeys(bodies))
        self._keys = {token.scope.key for token, _ in self.headers}
        self.siblings = [each for each in self._specifics if not self._is_own(each)]
        for node, token in self._calling.items():
            self._add_call(token, node)

    def _is_own(self, callee: Callee) -> bool:
        """A deferred binding's procedure is its abstract interface."""
        return callee.key in self._keys or callee.symbol.key() in self._keys

    def _tied(self, token: Token, how: str) -> Refused:
        return Refused("signature-unseen-use", unseen_use(self.name, f"{token.where()} {how}"))

    def _follow(self, file: LoadedFile, entities: list[Entity], is_generic_name: bool) -> None:
        """Take in the places that name the routine, one of its bindings or a generic of it."""
        if (entities[0], is_generic_name) in self._followed:
            return
        found = references(self._program, file, entities)
        self._followed.update((each, is_generic_name) for each in found.entities())
        check_in_sight(self._program, found, "signature")
        tokens = found.tokens + under_other_names(self._program, found.tokens)
        if not is_generic_name and is_outside(found.entities()):
            raise self._tied(tokens[0], "may mean something that is missing")
        for token in tokens:
            if token.call is not None:
                self._calling.setdefault(token.call, token)
            elif is_generic_name:
                self._add_siblings(token)
            else:
                self._add(token)

    def _add(self, token: Token) -> None:
        stmt, file = token.stmt, token.routine.file
        if isinstance(stmt, d.Unit) and token.name is stmt.name:
            check_editable(self._program, token)
            self.headers.append(Header(token, stmt))
            self._follow_generics(token)
        elif token.role is Role.SPECIFIC or any(map(is_generic, token.symbols)):
            self._follow_generics(token)
        elif token.derived is not None and not token.is_scoped:
            if is_incomplete(token.derived):
                raise self._tied(token, "binds it in a type that is not all in sight")
            binding = token.derived.bindings[token.name.name]
            self.passed.add(bound_callee(binding).passed)
            for name in {binding.details().interface, *_targets(binding)}:
                self._follow(
                    file, file_tokens(file).entities.named(token.scope, name).entities, False
                )
        elif token.partner is not None and isinstance(stmt, d.Binding):
            for entity in token.partner.entities:
                self._follow(file, [entity], False)
        elif not _only_lists(token):
            raise self._tied(token, "names it without calling it")

    def _follow_generics(self, token: Token) -> None:
        stmt, scope, word = token.stmt, token.scope, token.name.name
        entities = file_tokens(token.routine.file).entities
        if isinstance(stmt, d.Binding) and not token.is_scoped:
            name = stmt.items[0][0].name
            types = [x.more.derived for x in scope.symbols.values() if x.more and x.more.derived]
            own = [
                x
                for x in types
                if name in x.bindings and word in x.bindings[name].details().members
            ]
            generics = [entities.member(each, name).entities for each in own]
        else:
            scope = scope.host or scope if isinstance(stmt, d.Unit) else scope
            listing = [
                x for x in scope.symbols.values() if is_generic(x) and word in x.details().members
            ]
            generics = [entities.named(scope, each.name).entities for each in listing]
        for generic in generics:
            if "(" in generic[0].name:
                raise self._tied(token, f"makes it define {generic[0].name}")
            self._follow(token.routine.file, generic, True)

    def _add_siblings(self, token: Token) -> None:
        for generic in token.symbols if token.role is Role.DEFINED else []:
            if generic.kind == sym.UNKNOWN:
                raise self._tied(token, "adds it to a generic of a missing module")
            for name in generic.details().members:
                derived = token.derived
                specific = find_binding(derived, name) if derived else find(generic.scope, name)
                if specific is None:
                    raise self._tied(token, "puts it in a generic that is not all in sight")
                self._specifics.append(bound_callee(specific) if derived else callee_of(specific))

    def _add_call(self, token: Token, node: Apply | s.Call) -> None:
        call = _resolved(token, node)
        own = [each for each in call.callees if self._is_own(each)]
        is_chosen = any(is_generic(x) or x.kind == sym.GENERIC for x in token.symbols)
        if is_chosen and not own and call.callees and not call.optional:
            return
        if is_chosen and not call.callees and (call.constructs or call.intrinsic):
            self.built_in.append((token, len(node.args)))
            return
        if len(own) != len(call.callees) or not own or (is_chosen and call.optional):
            raise self._tied(token, "may call it or something else")
        check_editable(self._program, token)
        passed = NO_OBJECT if token.is_scoped else own[0].passed
        self.calls.append(Call(token, node, signature(own[0].symbol), passed))

    def _check_headers(self) -> None:
        count = len((self.routine.scope.header or self.routine.body.unit).dummies)
        for token, unit in self.headers:
            if unit.entries or unit.binding:
                what = "BIND(C), so C may call it" if unit.binding else "an ENTRY"
                raise _refusal(f"`{self.name}` has {what}; change it by hand")
            if unit.kind != d.MODULE_PROCEDURE and len(unit.dummies) != count:
                raise _refusal(f"`{self.name}` has other dummies at {token.where()}")


def _targets(binding: Symbol) -> list[str]:
    """Return what each configuration binds it to."""
    return [] if binding.attributes & sym.DEFERRED else binding.details().members


def _refusal(reason: str) -> Refused:
    return Refused("signature-procedure", reason)


def _resolved(token: Token, node: Apply | s.Call) -> Resolution:
    base = node.base if isinstance(node, Apply) else node.callee
    if isinstance(base, Component):
        return resolve_binding(token.scope, describe(token.scope, base.base), base.name, node.args)
    is_function = isinstance(node, Apply)
    return resolve_name(token.scope, token.name.name, node.args, is_function, token.line.branch)


def _only_lists(token: Token) -> bool:
    """Tell whether it declares or imports the name, or is the function's result."""
    stmt = token.stmt
    if token.symbols and token.symbols[0].attributes & sym.RESULT:
        return True
    if isinstance(stmt, s.Directive):
        return only_guides_compiler(stmt)
    if isinstance(stmt, d.Declaration) and stmt.type and stmt.type.base == "procedure":
        return stmt.type.name is None
    return token.role in _LISTED or token.role is Role.DEFINED
