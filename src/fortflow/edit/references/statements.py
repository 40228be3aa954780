"""The names in one statement, each with its role and with what it denotes.

Invariant: whatever the tree has of the program's names is found: those of components, keywords,
modules, constructs and END statements too.
"""

from typing import Final, final

from fortflow.edit.references.entities import (
    GLOBAL,
    OUTSIDE,
    UNDECLARED,
    Denoted,
    Entities,
    Entity,
    depth_of,
    entities_of,
    entity_in,
    external_dummy,
    is_external,
    is_sequence,
)
from fortflow.edit.references.tokens import Role, Token, readings_of
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import Resolution, bound_callee
from fortflow.semantics.constants import named_type
from fortflow.semantics.declare import INTRINSIC_PREFIX
from fortflow.semantics.directives import is_device_mark
from fortflow.semantics.lookup import find, is_generic
from fortflow.semantics.matching import Operand
from fortflow.semantics.modules import module_scope
from fortflow.semantics.procedures import signature
from fortflow.semantics.resolver import (
    describe,
    is_only_typed,
    is_subscripted,
    resolve_binding,
    resolve_name,
)
from fortflow.semantics.symbols import DerivedType, Scope, Symbol
from fortflow.semantics.variation import meanings, name_varies
from fortflow.source.lines import FIXED, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Apply, Component, Expr, Keyword, Name
from fortflow.syntax.unparsed import is_component, words
from fortflow.syntax.walk import (
    action_of,
    children,
    clause_parts,
    expressions,
    type_parts,
    values_in,
)

UNCLEAR: Final = Denoted([], [], UNDECLARED)
_ENDED: Final = (
    *("subroutine", "function", "module", "submodule", "program", "procedure", "blockdata"),
    *("type", "interface"),
)


def name_after_end(line: Line) -> Name | None:
    """Return the name that the END of a unit or of a definition repeats."""
    squeezed, end = "".join(line.text.lower().split()), len(line.text.rstrip())
    for kind in _ENDED:
        if squeezed.startswith("end" + kind) and (word := squeezed[len("end" + kind) :]):
            return Name(end - len(word), end, word)
    return None


@final
class Placed:
    """A statement, with all that its names depend on."""

    def __init__(self, routine: Analyses, stmt: s.Stmt, scope: Scope) -> None:
        self.routine = routine
        self.stmt = stmt
        self.scope = scope
        self.inner = scope  # of the construct that it opens
        self.holder: s.Stmt | None = None  # the type or interface block that it is a member of
        self.closes = ""  # the name of the construct that it ends


@final
class StatementReader:
    """Finds one word, or with none, all words."""

    def __init__(self, entities: Entities, placed: Placed, word: str) -> None:
        self._entities, self._placed, self._word = entities, placed, word
        self._stmt, self._scope, self._text = placed.stmt, placed.scope, placed.stmt.line.text
        self._passed_over: set[str] = set()
        self._found: list[Token] = []

    def tokens(self) -> list[Token]:
        stmt, holder = self._stmt, self._placed.holder
        if isinstance(stmt, s.Opaque):
            self._opaque()
        elif isinstance(stmt, s.Directive):
            self._directive(stmt)
        elif isinstance(holder, d.TypeDefinition) and (derived := self._type(holder)) is not None:
            self._member_statement(derived)
        elif isinstance(stmt, d.Unit):
            self._header(stmt)
        elif isinstance(stmt, d.Use):
            self._use(stmt)
        elif isinstance(stmt, (d.TypeDefinition, d.Interface, d.Enumeration)):
            self._definition(stmt)
        else:
            self._construct_name()
            self._plain()
        return self._found

    # Adding.

    def _wants(self, name: str) -> bool:
        is_wanted = name == self._word if self._word else name[:1].isalpha() and "(" not in name
        return is_wanted and name not in self._passed_over

    def _add(self, name: Name, role: Role, denoted: Denoted, is_scoped: bool = True) -> Token:
        token = Token(self._placed.routine, self._stmt, self._scope, name, role, denoted)
        token.is_scoped = is_scoped
        self._found.append(token)
        return token

    def _name(self, name: Name | None, role: Role, scope: Scope | None = None) -> Token | None:
        if name is None or not self._wants(name.name):
            return None
        token = self._add(name, role, self._entities.named(scope or self._scope, name.name))
        token.scope = scope or self._scope
        return token

    def _global(self, name: Name, role: Role, owner: str = GLOBAL) -> None:
        if self._wants(name.name):
            self._add(name, role, Denoted([Entity(owner, name.name)], [], depth_of(self._scope)))

    def _after(self, offset: int, word: str) -> Name:
        """Return a name of which the tree has only the spelling."""
        start = self._text.lower().index(word, offset)
        return Name(start, start + len(word), word)

    def _repeat(self, token: Token | None, end: Line) -> None:
        """Add the name after END."""
        for line in readings_of(end):
            name = None if token is None else name_after_end(line)
            if token is not None and name is not None and name.name == token.name.name:
                denoted = Denoted(token.entities, token.symbols, token.depth)
                self._add(name, Role.REPEATED, denoted, False).line = line

    # Expressions.

    def _walk(self, parts: list[Expr]) -> None:
        pending = parts[::-1]
        while pending:
            expr = pending.pop()
            if isinstance(expr, Name):
                self._name(expr, Role.USED)
            elif isinstance(expr, Apply):
                pending += self._applied(expr, expr.base, expr.args)[::-1]
            else:
                if isinstance(expr, Component):
                    self._component(expr)
                pending += children(expr)[::-1]

    def _component(self, expr: Component) -> Token | None:
        if not self._wants(expr.name):
            return None
        entities: list[Entity] = []
        symbols: list[Symbol] = []
        for type in [each.type for each in _alternatives(self._scope, expr.base)]:
            if type.derived is not None:
                member = self._entities.member(type.derived, expr.name)
                entities, symbols = entities + member.entities, symbols + member.symbols
            elif type.base not in (sym.NO_TYPE, sym.DERIVED):
                entities.append(Entity(OUTSIDE, expr.name))
        denoted = Denoted(entities, symbols, UNDECLARED)
        name = Name(expr.end - len(expr.name), expr.end, expr.name)
        return self._add(name, Role.USED, denoted, False)

    def _applied(self, node: Apply | s.Call, base: Expr, args: list[Expr]) -> list[Expr]:
        """Add what stands before a list, and its keywords. Return the parts that are left."""
        token, rest = None, [base]
        if isinstance(base, Name):
            token, rest = self._name(base, Role.USED), []
            if token is not None and self._may_call(node, base.name):
                self._link(token, node)
        elif isinstance(base, Component):
            token, rest = self._component(base), [base.base]
        if token is not None and (token.call or any(map(_is_callable, token.symbols))):
            token.role, token.call = Role.CALLED, node
        for arg in args:
            if isinstance(arg, Keyword) and self._wants(arg.name):
                name = Name(arg.start, arg.start + len(arg.name), arg.name)
                self._add(name, Role.KEYWORD, self._keyword(node, base, arg.name), False)
        return rest + values_in(args)

    def _may_call(self, node: Apply | s.Call, name: str) -> bool:
        symbol = find(self._scope, name)
        return symbol is None or isinstance(node, s.Call) or not is_subscripted(symbol, node)

    def _link(self, token: Token, node: Apply | s.Call) -> None:
        """A name that is called may be an intrinsic, or an external that nothing declares."""
        name, symbols = token.name.name, token.symbols
        if any(each.kind == sym.STATEMENT_FUNCTION for each in symbols):
            return
        typed = [x for x in symbols if is_only_typed(x) and not x.attributes & sym.RESULT]
        is_open = bool(typed) or token.depth == UNDECLARED
        if is_open or any(map(is_generic, symbols)):
            call = resolve_name(self._scope, name, node.args, isinstance(node, Apply))
            own = token.entities if token.depth != UNDECLARED else []
            if call.intrinsic is not None:
                token.entities = [*own, Entity(OUTSIDE, name)]
            elif is_open:
                token.entities = [*own, Entity(GLOBAL, name)]
        if not symbols or any(each.kind == sym.VARIABLE for each in symbols):
            token.call = node

    def _keyword(self, node: Apply | s.Call, base: Expr, word: str) -> Denoted:
        scope, call = self._scope, Resolution()
        is_unclear = True
        if isinstance(base, Name):
            call = resolve_name(scope, base.name, node.args, isinstance(node, Apply))
            symbol = find(scope, base.name)
            is_unclear = symbol is not None and is_generic(symbol)
        elif isinstance(base, Component):
            for receiver in _alternatives(scope, base.base):
                call.callees += resolve_binding(scope, receiver, base.name, node.args).callees
        symbols = [x for callee in call.callees for x in dummies_named(callee.symbol, word)]
        entities = [each for symbol in symbols for each in entities_of(symbol)]
        derived = None if call.constructs is None else call.constructs.details().derived
        if derived is not None:
            member = self._entities.member(derived, word)
            entities, symbols = entities + member.entities, symbols + member.symbols
        elif call.intrinsic is not None and not entities:
            entities = [Entity(OUTSIDE, word)]
        if not entities and not is_unclear:  # its interface is missing
            entities = [external_dummy(x.name, word) for x in call.callees]
            entities.append(Entity(OUTSIDE, word))
        return Denoted(entities, symbols, UNDECLARED)

    # Statements.

    def _plain(self) -> None:
        stmt, inner = self._stmt, self._placed.inner
        own = dict(_listed(stmt))
        for name, role in own.items():
            self._name(name, role, inner if isinstance(stmt, s.Opener) else None)
        if isinstance(stmt, s.Entry):
            self._unit_name(stmt.name, stmt.result is None, Role.DEFINED)
            self._walk(stmt.bind[1:])
        elif isinstance(stmt, d.Declaration) and "bind" in stmt.attributes and stmt.entities:
            head = words(self._text[: stmt.entities[0].name.start]) if not stmt.binding else []
            spelt = [each.name for each in head]
            self._walk([*head[spelt.index("name") + 1 :]] if "name" in spelt else [])
        parts, call = expressions(stmt), action_of(stmt)
        if isinstance(call, s.Call):
            parts = parts[: len(parts) - len(call.args) - 1]
            parts += self._applied(call, call.callee, call.args)
        self._walk([each for each in parts if not (isinstance(each, Name) and each in own)])

    def _construct_name(self) -> None:
        stmt, end = action_of(self._stmt), len(self._text.rstrip())
        if isinstance(stmt, s.Opener):
            word, role, start = stmt.name, Role.DEFINED, 0
        else:
            word = stmt.construct if isinstance(stmt, (s.Arm, s.Leave)) else self._placed.closes
            role, start = Role.REPEATED, end - len(word)
        if word and self._wants(word) and self._text[start : start + len(word)].lower() == word:
            owner = self._scope.owner()
            denoted = Denoted([entity_in(owner, word)], [], depth_of(self._scope))
            self._add(Name(start, start + len(word), word), role, denoted)

    def _opaque(self) -> None:
        found = words(self._text)
        if self._stmt.line.flags & FIXED and self._word in self._text.lower() and self._word:
            found = [self._after(0, self._word)]  # keywords and names are run together
        for name in found:
            self._name(name, Role.UNPARSED)

    def _directive(self, stmt: s.Directive) -> None:
        names_routines = is_device_mark(stmt) or stmt.name.startswith("declare") or stmt.sentinel
        for clause in [each for form in stmt.forms() for each in form.clauses]:
            if clause.name or "critical" not in stmt.constructs:  # whose name is a lock's
                self._passed_over = set(clause.iterators)
                self._walk(clause_parts(clause))
            for name in [] if clause.understood else words(self._text[: clause.end]):
                is_part = name.start >= clause.start and is_component(self._text, name)
                if is_part and self._wants(name.name):
                    self._add(name, Role.USED, UNCLEAR, False)
        for token in self._found if names_routines else []:
            variables = token.routine.body.variables
            if token.is_scoped and token.depth == UNDECLARED:
                symbol = find(token.scope, token.name.name)
                if symbol is None or symbol not in variables:
                    token.entities = [Entity(GLOBAL, token.name.name)]

    def _unit_name(self, name: Name, is_result: bool, role: Role) -> Token | None:
        """Add the name of the procedure whose scope this is, or of one of its entries."""
        scope, word = self._scope, name.name
        if not self._wants(word):
            return None
        own = Denoted([Entity(GLOBAL, word)], [], 0)
        if scope.host is not None:
            own = self._entities.named(scope.host, word)
        result = scope.symbols.get(word)
        results = [result] if is_result and result and result.attributes & sym.RESULT else []
        entities = own.entities + [each for symbol in results for each in entities_of(symbol)]
        return self._add(name, role, Denoted(entities, own.symbols + results, depth_of(scope)))

    def _header(self, unit: d.Unit) -> None:
        name, scope = unit.name, self._scope
        if self._text[name.start : name.end].lower() != name.name:
            return  # a main program need have no header
        is_body = scope.kind == sym.INTERFACE_SCOPE
        if unit.kind == d.SUBMODULE:
            ancestor = self._after(self._text.index("("), unit.ancestor)
            self._global(ancestor, Role.IMPORTED)
            if unit.parent:
                parent = self._after(ancestor.end, unit.parent)
                self._global(parent, Role.IMPORTED, f"{unit.ancestor}.")
            self._global(name, Role.DEFINED, f"{unit.ancestor}.")
            self._repeat(self._found[-1] if self._wants(name.name) else None, unit.end)
            return
        role = Role.INTERFACE if is_body else Role.DEFINED
        self._repeat(self._unit_name(name, unit.result is None, role), unit.end)
        declared = scope.host.symbols.get(name.name) if is_body and scope.host else None
        for dummy in unit.dummies:
            token = self._name(dummy, Role.DUMMY)
            if token is not None and declared and (is_external(declared) or unit.binding):
                token.like = external_dummy(name.name, dummy.name)
        self._name(unit.result, Role.DUMMY)
        self._walk(type_parts(unit.type) + unit.bind[1:])

    def _use(self, stmt: d.Use) -> None:
        text, scope = self._text, self._scope
        module = self._after(max(text.find("::"), len("use")), stmt.module)
        self._global(module, Role.IMPORTED, OUTSIDE if stmt.nature == "intrinsic" else GLOBAL)
        key = INTRINSIC_PREFIX * (stmt.nature == "intrinsic") + stmt.module
        for local, remote in stmt.items:
            is_renamed = text[local.end :].lstrip().startswith("=>")
            role = Role.IMPORTED if remote == local.name else Role.LOCAL
            own = self._name(local, role)
            if is_renamed and self._wants(remote) and "(" not in remote:
                source = module_scope(scope.library, key, scope.file)
                denoted = self._entities.supplied(source, remote)
                if not denoted.entities:
                    denoted = Denoted([Entity(OUTSIDE, remote)], [], UNDECLARED)
                token = self._add(self._after(local.end, remote), Role.REMOTE, denoted, False)
                denoted = self._entities.named(scope, local.name)
                token.partner = own or Token(token.routine, stmt, scope, local, role, denoted)

    def _definition(self, stmt: d.TypeDefinition | d.Interface | d.Enumeration) -> None:
        token = self._name(stmt.name, Role.DEFINED)
        self._repeat(token, stmt.end)
        if isinstance(stmt, d.TypeDefinition):
            derived = self._type(stmt)
            if token is not None and derived is not None and is_sequence(derived):
                token.entities = [*token.entities, Entity("sequence", derived.name)]
            if (parent := self._name(stmt.parent, Role.USED)) is not None:
                parent.derived = derived

    # The members of types.

    def _type(self, stmt: d.TypeDefinition) -> DerivedType | None:
        symbol = self._scope.symbols.get(stmt.name.name)
        return None if symbol is None else symbol.details().derived

    def _member(self, derived: DerivedType, name: Name, role: Role) -> Token:
        token = self._add(name, role, self._entities.member(derived, name.name), False)
        if role is Role.DEFINED:
            token.derived = derived
            if is_sequence(derived):
                token.entities = [*token.entities, Entity(f"sequence%{derived.name}", name.name)]
        return token

    def _member_statement(self, derived: DerivedType) -> None:
        stmt = self._stmt
        if isinstance(stmt, d.Binding):
            self._binding(derived, stmt)
        elif isinstance(stmt, d.Declaration):
            own = [entity.name for entity in stmt.entities]
            for name in [each for each in own if self._wants(each.name)]:
                self._member(derived, name, Role.DEFINED)
            self._pass(stmt.passed, [derived.components.get(each.name) for each in own])
            parameters = [
                x for x in derived.components.values() if x.attributes & sym.TYPE_PARAMETER
            ]
            self._passed_over = {each.name for each in parameters}
            self._walk([each for each in expressions(stmt) if each not in own])

    def _binding(self, derived: DerivedType, stmt: d.Binding) -> None:
        if (face := self._name(stmt.interface, Role.BOUND)) is not None:
            members = [self._entities.member(derived, name.name) for name, _ in stmt.items]
            own = Denoted([x for each in members for x in each.entities], [], UNDECLARED)
            face.partner = Token(face.routine, stmt, self._scope, face.name, Role.DEFINED, own)
        for name, targets in stmt.items:
            if stmt.verb == "final":
                self._name(name, Role.USED)
                continue
            if self._wants(name.name):
                self._member(derived, name, Role.DEFINED)
            for target in [x for x in targets if stmt.interface is None and self._wants(x.name)]:
                if stmt.verb == "generic":
                    self._member(derived, target, Role.SPECIFIC)
                elif (token := self._name(target, Role.BOUND)) is not None:
                    denoted = self._entities.member(derived, name.name)
                    token.partner = Token(
                        token.routine, stmt, self._scope, name, Role.DEFINED, denoted
                    )
        self._pass(stmt.passed, [derived.bindings.get(name.name) for name, _ in stmt.items])

    def _pass(self, word: str, members: list[Symbol | None]) -> None:
        """Add the dummy in PASS(dummy)."""
        if word and self._wants(word):
            procedures = [bound_callee(each).symbol for each in members if each is not None]
            symbols = [each for symbol in procedures for each in dummies_named(symbol, word)]
            found = words(self._text)
            at = [each.name for each in found].index("pass") + 1
            entities = [each for symbol in symbols for each in entities_of(symbol)]
            self._add(found[at], Role.USED, Denoted(entities, symbols, UNDECLARED), False)


def _alternatives(scope: Scope, expr: Expr) -> list[Operand]:
    """Return what it is in each configuration, or nothing if those cannot all be told."""
    operand = describe(scope, expr)
    if not operand.type.varies:
        return [operand]
    whole = expr.base if isinstance(expr, Apply) else expr
    symbol = describe(scope, whole).symbol
    if symbol is None or symbol.spec is None or symbol.spec.name is None or symbol.varies:
        return []
    if isinstance(whole, Component) and describe(scope, whole.base).type.varies:
        return []
    if isinstance(whole, Name) and name_varies(scope, whole.name):
        return []
    rivals = [x for x in meanings(symbol.scope, symbol.spec.name.name) if x.kind != sym.GENERIC]
    if any(each.kind != sym.TYPE for each in rivals):
        return []
    return [Operand(named_type(each, operand.type.polymorphic), operand.rank) for each in rivals]


def _is_callable(symbol: Symbol) -> bool:
    return symbol.kind in (sym.PROCEDURE, sym.GENERIC) or is_generic(symbol)


def dummies_named(procedure: Symbol, word: str) -> list[Symbol]:
    interface = signature(procedure)
    return [] if interface is None else [x for x in interface.dummies if x.name == word]


def _listed(stmt: s.Stmt) -> list[tuple[Name, Role]]:
    """Return the names that a statement lists, and does not compute with."""
    if isinstance(stmt, d.Declaration):
        is_access = "public" in stmt.attributes or "private" in stmt.attributes
        role = Role.DEFINED if stmt.type else Role.IMPORTED if is_access else Role.ATTRIBUTED
        return [(entity.name, role) for entity in stmt.entities]
    if isinstance(stmt, d.Grouping):
        members = [entity.name for _, entities in stmt.groups for entity in entities]
        if stmt.verb == "namelist":
            return [(x, Role.NAMELISTED) for x in [name for name, _ in stmt.groups] + members]
        return [(name, Role.ATTRIBUTED) for name in members]
    if isinstance(stmt, d.Binding):
        generics = [(name, Role.DEFINED) for name, _ in stmt.items if stmt.verb == "generic"]
        return generics + [(name, Role.SPECIFIC) for _, names in stmt.items for name in names]
    if isinstance(stmt, d.Import):
        return [(name, Role.IMPORTED) for name in stmt.names]
    if isinstance(stmt, s.Entry):
        return [(name, Role.DUMMY) for name in [*stmt.dummies, stmt.result] if name is not None]
    if isinstance(stmt, s.Associate):
        return [(name, Role.DEFINED) for name, _ in stmt.pairs]
    if isinstance(stmt, s.Select) and stmt.alias is not None:
        return [(stmt.alias, Role.DEFINED)]
    return []
