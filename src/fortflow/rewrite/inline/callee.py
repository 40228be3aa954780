"""What is worked out once about a routine that is to be inlined.

Making a `Callee` raises `Refused` for whatever no call site could make up for.
"""

import re
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from fortflow.analysis import modes
from fortflow.analysis.body import Access
from fortflow.analysis.chains import Chains
from fortflow.analysis.flow import Flow
from fortflow.analysis.places import is_saved
from fortflow.project.loaded import Analyses
from fortflow.rewrite.branches import (
    conditional_lines,
    cpp_lines,
    defines_macros,
    every_branch,
    inactive_text,
)
from fortflow.rewrite.edits import Refused
from fortflow.rewrite.inline.roles import Role, Roles
from fortflow.rewrite.labels import label_references
from fortflow.rewrite.regions import Nest, nests
from fortflow.rewrite.rows import BLANK, COMMENT, Row, shifted
from fortflow.rewrite.spelling import Spelling, between
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.resolver import describe
from fortflow.semantics.symbols import DerivedType, Scope, Symbol
from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    Apply,
    Expr,
    ImpliedDo,
    Keyword,
    Name,
    Operation,
    Paren,
    Unary,
)
from fortflow.syntax.walk import (
    children,
    entity_parts,
    expressions,
    names_in,
    own_statements,
    type_parts,
)

_UNSUPPORTED: dict[type, str] = {
    d.Equivalence: "an EQUIVALENCE",
    d.CrayPointer: "a Cray pointer",
    d.TypeDefinition: "a type of its own",
    d.Enumeration: "an enumeration",
    s.Entry: "an ENTRY",
    s.AssignLabel: "an ASSIGN statement",
}
_BARE_ARM = r"else|elsewhere|.*\)(then)?|(case|class|rank)default"  # with no construct name


class Item(NamedTuple):
    """A statement of the body, with the comments and cpp lines above it."""

    above: list[Row]
    stmt: s.Stmt
    scope: Scope


class Callee:
    def __init__(self, routine: Analyses) -> None:
        unit = routine.scope.unit
        assert unit is not None
        self.routine = routine
        self.name = unit.name.name
        self.source, self.body = routine.file.source, routine.body
        self.file = unit.line.file
        self._spellings: dict[Line, Spelling] = {}
        start = self._read_every_branch(unit)
        self.scope, self.unit = self.body.scope, self.body.unit
        self.lines = self.source.lines
        if self.scope.header is not self.unit:
            raise self.refuse("unsupported", "takes its arguments from an interface; repeat them")
        self.dummies = [self.scope.symbols.get(name.name) for name in self.unit.dummies]
        result = (self.unit.result or self.unit.name).name
        self.result = self.scope.symbols[result] if self.unit.kind == d.FUNCTION else None
        self.inner_names: set[str] = set()  # those that its constructs declare
        self._check()
        self.items, self.trailer = self._itemise(start)
        self.roles = self._find_roles()
        self.written = self._find_written()

    def refuse(self, code: str, reason: str) -> Refused:
        return Refused(f"inline-{code}", f"{self.name} {reason}")

    def spelling(self, line: Line) -> Spelling:
        if line not in self._spellings:
            self._spellings[line] = Spelling(self.source, line)
        return self._spellings[line]

    def _read_every_branch(self, unit: d.Unit) -> int:
        """Switch to a tree of all the body's cpp branches. Return the last line before the body."""
        source, file = self.source, self.file
        first = next((stmt.line for stmt in unit.body if stmt.line.file == file), unit.end)
        ends = [getattr(stmt, "end", stmt.line) for stmt in unit.declarations]
        start = max(
            end.last
            for end in [unit.line, *ends]
            if end.file == file and (end.last < first.first or end is unit.line)
        )
        conditionals = conditional_lines(source, file, start + 1, unit.end.first)
        self.varies = bool(conditionals)
        if conditional_lines(source, file, unit.line.first, start):
            raise self.refuse("cpp", "has cpp branches among its declarations; move them out")
        if self.name in inactive_text(source, file, 1, unit.line.first) + inactive_text(
            source, file, unit.end.last, source.line_count
        ):
            raise self.refuse("cpp", "may be another routine in another cpp configuration")
        if set(cpp_lines(source, file, first.first, unit.end.first)) - set(conditionals):
            raise self.refuse("cpp", "has #include or #define in its body; move them out")
        if conditionals:
            self.source, self.body = every_branch(self.routine, unit, conditionals)
            lines = [stmt.line for stmt in own_statements(self.body.unit)]
            cut = [line for line in lines if any(line.first < n < line.last for n in conditionals)]
            late = [stmt for stmt in self.body.unit.declarations if stmt.line.first > start]
            if cut or any(stmt.line.file == file for stmt in late):
                raise self.refuse(
                    "cpp", "has cpp branches that hold no whole executable statements"
                )
        return start

    def _check(self) -> None:
        unit = self.unit
        if unit.contains:
            raise self.refuse("unsupported", "has internal procedures; inline those first")
        for stmt in own_statements(unit):
            if isinstance(stmt, s.Opaque) or unit.irregular:
                raise self.refuse(
                    "opaque", f"has text that cannot be parsed (line {stmt.line.first})"
                )
            if isinstance(stmt, s.MissingInclude):
                raise self.refuse("opaque", f"includes {stmt.line.text}, which is missing; give -I")
            what = _UNSUPPORTED.get(type(stmt))
            if isinstance(stmt, d.Grouping) and stmt.verb == "namelist":
                what = "a namelist"
            if what:
                raise self.refuse("unsupported", f"has {what}, which cannot move; keep the call")
        for stmt in unit.declarations:
            words = [word for word, _ in stmt.clauses] if isinstance(stmt, s.Directive) else []
            if words and "routine" not in words and words[1:2] not in (["target"], ["simd"]):
                raise self.refuse(
                    "directive", f"declares data on a directive (line {stmt.line.first})"
                )
        for stmt in unit.body:
            self._check_statement(stmt)
        for symbol in self.scope.symbols.values():
            if symbol.kind == sym.STATEMENT_FUNCTION:
                raise self.refuse("unsupported", f"has the statement function {symbol.name}")
            if symbol.attributes & (sym.COARRAY | sym.VOLATILE | sym.ASYNCHRONOUS) and (
                symbol.attributes & (sym.DUMMY | sym.COARRAY)
            ):
                raise self.refuse(
                    "unsupported", f"has a volatile argument or coarray, {symbol.name}"
                )
        if self.scope.doubtful:
            raise self.refuse(
                "unsupported", "makes a variable VOLATILE or ASYNCHRONOUS by statement"
            )
        if any(
            target.key == self.scope.key for site in self.body.sites for target in site.form.targets
        ):
            if self.scope.host is None:
                raise self.refuse(
                    "recursive", "calls itself, and has no interface to do so from here"
                )

    def _check_statement(self, stmt: s.Stmt) -> None:
        if stmt.line.file != self.file:
            raise self.refuse("included", f"has statements in {stmt.line.file}; move them into it")
        names: list[Name] = []
        if isinstance(stmt, s.Associate):
            names = [name for name, _ in stmt.pairs]
        elif isinstance(stmt, s.Select) and stmt.alias is not None:
            names = [stmt.alias]
        elif isinstance(stmt, s.Block):
            for inner in stmt.declarations:
                if not isinstance(inner, d.Declaration) or any(
                    "save" in inner.attributes
                    or (e.initial and "parameter" not in inner.attributes)
                    for e in inner.entities
                ):
                    raise self.refuse("unsupported", "has a BLOCK with more than plain variables")
                names += [entity.name for entity in inner.entities]
        for name in names:
            outer = find(self.scope, name.name)
            if outer is not None and outer.name and not self.is_local(outer):
                raise self.refuse("unsupported", f"hides {name.name} inside a construct; rename it")
            self.inner_names.add(name.name)

    def is_local(self, symbol: Symbol) -> bool:
        return symbol.scope is self.scope and not symbol.attributes & (sym.DUMMY | sym.RESULT)

    def _itemise(self, start: int) -> tuple[list[Item], list[Row]]:
        items: list[Item] = []
        early = [stmt.line for stmt in self.unit.declarations if stmt.line.file == self.file]
        for index, stmt in enumerate(self.unit.body):
            inner = stmt.declarations if isinstance(stmt, s.Block) else []
            for each in [stmt, *inner]:
                line = each.line
                above: list[Row] = []
                for late in [other for other in early[-8:] if start < other.first < line.first]:
                    above += between(self.source, self.file, start, late.first)
                    start = late.last
                above += between(self.source, self.file, start, line.first)
                start = max(start, line.last)
                scopes = self.body.scopes
                items.append(
                    Item(above, each, scopes[index + 1] if each is not stmt else scopes[index])
                )
        trailer = between(self.source, self.file, start, self.unit.end.first)
        indents = [self.spelling(i.stmt.line).indent for i in items if not i.stmt.line.label]
        self.indent = indents[0] if indents else 0
        items = [item._replace(above=shifted(item.above, -self.indent)) for item in items]
        if items:
            items[0] = items[0]._replace(above=_without_padding(items[0].above, 0))
        return items, _without_padding(shifted(trailer, -self.indent), -1)

    def _find_roles(self) -> Roles:
        roles = Roles()
        loops: list[bool] = []
        jumps = any(item.stmt.line.label for item in self.items)
        left = self.varies
        for item in self.items:
            stmt = item.stmt
            if isinstance(stmt, s.End):
                loops.pop()
            roles.guarded = left or jumps or bool(loops)
            roles.repeated = jumps or any(loops) or isinstance(stmt, s.Do) and stmt.control is None
            roles.statement(stmt, item.scope)
            if isinstance(stmt, s.Opener):
                loops.append(isinstance(stmt, (s.Do, s.Concurrent)))
            left = left or is_return(stmt)
        roles.scope = self.scope
        for stmt in self.unit.declarations:
            for expr in self._specification(stmt):
                roles.visit(expr)
        return roles

    def _specification(self, stmt: s.Stmt) -> list[Expr]:
        if isinstance(stmt, d.Data):
            return [each for each in stmt.objects if isinstance(each, ImpliedDo)]
        if not isinstance(stmt, d.Declaration):
            return []
        parts = type_parts(stmt.type) + (stmt.shape or [])
        return parts + [part for entity in stmt.entities for part in entity_parts(entity)]

    def _find_written(self) -> set[Symbol]:
        """Return the variables that it, or what it calls, may write by their own names."""
        flow, host = self.routine.flow, self.routine.host
        if self.varies:
            outer = host.body if host and host.scope.kind == sym.ROUTINE_SCOPE else None
            flow = Flow(self.body, Chains(self.body), flow.solver, outer)
        written: set[Symbol] = set()
        self.assigned: set[Symbol] = set()  # those that a compiler sees it write
        for access in self.body.accesses:
            for touch in flow.touches(access):
                symbol = touch.place.variable.data.symbol
                if touch.flags & modes.WRITE and symbol is not None:
                    written.add(symbol)
                    external = access.site and not any(
                        "::" in target.key or target.declared for target in access.site.form.targets
                    )
                    if not external and touch.place.pointer is None:
                        self.assigned.add(symbol)
        for symbol in self.scope.symbols.values():
            if is_saved(symbol) and symbol in written and not self.in_common(symbol):
                raise self.refuse(
                    "saved", f"keeps {symbol.name} between calls; move it to a module, as public"
                )
        return written

    def in_common(self, symbol: Symbol) -> str | None:
        blocks = [name for name, members in self.scope.commons.items() if symbol in members]
        return f"/{blocks[0]}/" if blocks else None

    @cached_property
    def declared(self) -> dict[Expr, Line]:
        """The line of each expression in the declarations, its module's included."""
        lines: dict[Expr, Line] = {}
        for scope in (self.scope, self.scope.host):
            unit = None if scope is None else scope.unit
            for stmt in [] if unit is None else [unit, *unit.declarations]:
                lines.update(dict.fromkeys(expressions(stmt), stmt.line))
        return lines

    @cached_property
    def spelled(self) -> dict[str, str]:
        """Each name as it is first written."""
        names: dict[str, str] = {}
        host = self.scope.host
        outer = [] if host is None or host.unit is None else host.unit.declarations
        for stmt in [*own_statements(self.unit)[1:], self.unit, *outer]:
            for name in names_in(expressions(stmt)):
                names.setdefault(name.name, stmt.line.text[name.start : name.end])
        return names

    @cached_property
    def formula(self) -> s.Assignment | None:
        """The one assignment that is all of a function, if that is so."""
        stmts = [item.stmt for item in self.items if not isinstance(item.stmt, s.Directive)]
        if stmts and isinstance(stmts[-1], s.Simple) and is_return(stmts[-1]):
            stmts.pop()
        only = stmts[0] if len(stmts) == 1 and not self.varies else None
        if self.result is None or not isinstance(only, s.Assignment) or only.line.flags & SENTINEL:
            return None
        result = self.result.name
        alone = isinstance(only.target, Name) and only.target.name == result
        local = [find(self.scope, name.name) for name in names_in([only.value])]
        if not alone or any(each and self.is_variable(each) for each in local):
            return None
        return only if self.roles.counts[result] == 1 else None

    def is_variable(self, symbol: Symbol) -> bool:
        """Tell whether a name is a local variable, and not a function that it gives a type."""
        local = self.is_local(symbol) and symbol.kind == sym.VARIABLE
        return local and symbol.name not in self.functions

    @cached_property
    def functions(self) -> set[str]:
        references = [*self.roles.calls, *self.roles.intrinsics]
        return {each.base.name for each in references if isinstance(each.base, Name)}

    @cached_property
    def has_optionals(self) -> bool:
        return any(dummy and dummy.attributes & sym.OPTIONAL for dummy in self.dummies)

    @cached_property
    def has_odd_integers(self) -> bool:
        return has_odd_integers(self.body.accesses)

    @property
    def is_elemental(self) -> bool:
        return "elemental" in self.unit.prefixes

    @cached_property
    def defines_macros(self) -> bool:
        return defines_macros(self.source, self.file)

    @cached_property
    def procedures(self) -> set[str]:
        """The names that it calls."""
        return self.functions | {site.name for site in self.body.sites}

    @cached_property
    def generics(self) -> set[str]:
        """The defined operators and the like that it uses through interfaces, not through types."""
        names = {site.name for site in self.body.sites if "(" in site.name}
        return {name for name in names if find(self.scope, name) not in (None, PERHAPS)}

    @cached_property
    def passed_on(self) -> set[str]:
        return {each.name for each in self.roles.passing if isinstance(each, Name)}

    @cached_property
    def has_default_clause(self) -> bool:
        directives = [item.stmt for item in self.items if isinstance(item.stmt, s.Directive)]
        clauses = [
            names for each in directives for word, names in each.clauses if word == "default"
        ]
        return any(name.name != "shared" for names in clauses for name in names)

    @cached_property
    def has_finalisers(self) -> bool:
        return any(site.name == "final" for site in self.body.calls)

    @cached_property
    def assigns_structures(self) -> bool:
        written = [a.place for a in self.body.accesses if a.place and a.mode & modes.WRITE]
        return any(place.type().base == sym.DERIVED for place in written)

    @cached_property
    def members(self) -> set[tuple[DerivedType, str]]:
        """The components and bindings that it names, with "" for all those of a constructor."""
        found = [
            (describe(scope, e.base).type.derived, e.name) for scope, e in self.roles.components
        ]
        types = [find(self.scope, name) for name in self.functions]
        found += [(each.more.derived, "") for each in types if each and each.more]
        return {(derived, name) for derived, name in found if derived is not None}

    @cached_property
    def is_fragile(self) -> bool:
        """Tell whether constant arguments could make its one expression fail to compile."""
        roles = Roles()
        roles.guarded = True
        roles.statement(self.items[0].stmt, self.scope)
        return any(each & {Role.RISKY, Role.DIVISOR} for each in roles.of.values())

    def is_elementwise(self, dummy: Symbol | None) -> bool:
        """Tell whether an array can stand in for a scalar dummy in its one expression."""
        if dummy is None or self.formula is None or not self.roles.counts[dummy.name]:
            return False
        pending: list[Expr] = [self.formula.value]
        while pending:
            expr = pending.pop()
            builtin = self.roles.intrinsics.get(expr) if isinstance(expr, Apply) else None
            if isinstance(expr, (Operation, Unary, Paren, Keyword)) or (
                builtin and builtin.elemental
            ):
                pending += children(expr)
            elif not isinstance(expr, Name) and any(n.name == dummy.name for n in names_in([expr])):
                return False
        return not self.generics

    def knows(self, name: str) -> bool:
        """Tell whether a word on a directive is one of its names."""
        return name in self.inner_names or find(self.scope, name) not in (None, PERHAPS)

    @cached_property
    def _constructs(self) -> dict[s.Stmt, Nest]:
        return nests(self.unit.body)[1]

    @cached_property
    def closes(self) -> dict[s.Stmt, str]:
        """The construct name that each END or arm repeats."""
        found: dict[s.Stmt, str] = {}
        for nest in self._constructs.values():
            name = getattr(nest.opener, "name", "")
            for stmt in [*nest.arms, nest.end] if name else []:
                bare = stmt is None or re.fullmatch(
                    _BARE_ARM, stmt.line.text.lower().replace(" ", "")
                )
                if stmt is not None and not (isinstance(stmt, s.Arm) and bare):
                    found[stmt] = name
        return found

    @cached_property
    def foldable(self) -> set[s.Stmt]:
        """The IF constructs that can lose arms: they hold no label and no cpp line."""
        if not self.has_optionals or self.varies:
            return set()
        position = {stmt: index for index, stmt in enumerate(self.unit.body)}
        labels = list(accumulate(stmt.line.label != 0 for stmt in self.unit.body))
        return {
            opener
            for opener, nest in self._constructs.items()
            if isinstance(opener, s.If)
            and not (opener.masked or opener.name or opener.line.label)
            and nest.end is not None
            and labels[position[nest.end]] == labels[position[opener]]
            and not any(stmt.line.flags & SENTINEL for stmt in [opener, *nest.arms])
        }

    @cached_property
    def used_labels(self) -> set[int]:
        stmts = self.unit.body
        return {int(stmt.line.text[a:b]) for stmt in stmts for a, b in label_references(stmt)}

    @cached_property
    def final_returns(self) -> set[int]:
        """The items that are a plain RETURN with nothing but FORMATs after it."""
        for index in reversed(range(len(self.items))):
            stmt = self.items[index].stmt
            if not (isinstance(stmt, s.Simple) and stmt.verb == "format"):
                plain = isinstance(stmt, s.Simple) and is_return(stmt) and not stmt.args
                return {index} if plain else set()
        return set()

    @cached_property
    def step(self) -> int:
        """How far it indents a construct's body."""
        indents = [self.spelling(item.stmt.line).indent - self.indent for item in self.items]
        return min([indent for indent in indents if indent > 0], default=0)

    def calls_something(self, expr: Expr) -> bool:
        return expr in self.roles.calls or any(map(self.calls_something, children(expr)))

    @cached_property
    def intrinsics(self) -> set[str]:
        return {builtin.name for builtin in self.roles.intrinsics.values()} | self.roles.subroutines

    @cached_property
    def indexes(self) -> set[str]:
        """The variables of its implied DOs and concurrent headers."""
        return {name for name, roles in self.roles.of.items() if Role.INDEX in roles}

    @cached_property
    def sentinels(self) -> dict[str, int]:
        """The flags of the line that gives each name its type."""
        typed = [s for s in self.unit.declarations if isinstance(s, d.Declaration) and s.type]
        return {entity.name.name: stmt.line.flags for stmt in typed for entity in stmt.entities}

    @cached_property
    def inactive_words(self) -> set[str]:
        """The words of all that cpp switches off in its file."""
        source = self.routine.file.source
        return set(re.findall(r"\w+", inactive_text(source, self.file, 1, source.line_count)))


def has_odd_integers(accesses: list[Access]) -> bool:
    """Tell whether an integer among the accesses may have another kind than the default."""
    symbols = {
        access.symbol if access.place is None else access.place.symbol for access in accesses
    }
    named = [s for s in symbols if s and s.kind in (sym.VARIABLE, sym.CONSTANT, sym.UNKNOWN)]
    return any(
        symbol.kind == sym.UNKNOWN
        or (
            symbol.spec and symbol.spec.base == "integer" and (symbol.spec.kind or symbol.spec.size)
        )
        for symbol in named
    )


def is_return(stmt: s.Stmt) -> bool:
    action = stmt.action if isinstance(stmt, s.Guarded) else stmt
    return isinstance(action, s.Simple) and action.verb == "return"


def _without_padding(rows: list[Row], end: int) -> list[Row]:
    """Drop the blank lines and empty comments at one end."""
    rows = list(rows)
    while rows and (
        rows[end].kind == BLANK
        or (rows[end].kind == COMMENT and len(rows[end].text.strip(" .")) < 2)
    ):
        del rows[end]
    return rows
