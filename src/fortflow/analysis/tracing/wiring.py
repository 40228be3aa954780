"""How values move inside one statement: from its reads and results to its writes and arguments.

Invariant: all that a value is computed from leads to it. A condition leads nowhere, and a subscript
leads on only in doubt. Nothing leads from a call's arguments to its result: the callee decides.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes
from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import marker_of
from fortflow.analysis.tracing import steps
from fortflow.analysis.tracing.holders import UNNAMED
from fortflow.analysis.tracing.paths import relate
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import lineage
from fortflow.semantics.symbols import Symbol
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import (
    CHARACTER,
    Apply,
    ArrayConstructor,
    Coindexed,
    Component,
    Expr,
    ImpliedDo,
    Keyword,
    Literal,
    Name,
    Operation,
    Paren,
    Unary,
)
from fortflow.syntax.walk import children, control_parts, expressions, header_parts

WRITES: Final = modes.WRITE | modes.STATUS_WRITE


@final
class Node:
    """A value in a statement. At most one of its fields says where it comes from or goes to."""

    def __init__(self) -> None:
        self.read: Access | None = None
        self.inquires = False  # what is read is the descriptor
        self.written: Access | None = None
        self.site: Site | None = None
        self.index = -1  # of the site's argument, or -1 for its result
        self.sources: list[Wire] = []
        self.targets: list[Wire] = []


@final
class Wire:
    """It carries the source into the target's `part`. A copy keeps each component apart."""

    def __init__(self, source: Node, target: Node, part: str, copies: bool, doubt: str) -> None:
        self.source = source
        self.target = target
        self.part = part
        self.copies = copies
        self.doubt = doubt
        source.targets.append(self)
        target.sources.append(self)

    def back(self, rest: str) -> str | None:
        """Return the part of the source that this part of the target comes from, if any."""
        if self.part == "@":
            return "" if rest == "@" else None
        if self.part:
            relation = relate(self.part, rest)
            if not relation.overlaps() and relation.rest != "@":
                return None
            rest = relation.rest
        return rest if self.copies else ""

    def forth(self, rest: str) -> str:
        if not self.copies:
            return self.part
        return self.part.rstrip(">?") + rest if rest == "@" else self.part + rest


@final
class Wiring:
    def __init__(self, stmt: s.Stmt, accesses: list[Access]) -> None:
        self.at: dict[int, list[Access]] = {}
        self.sites: dict[int, list[Site]] = {}
        self.reads: dict[Access, Node] = {}
        self.writes: dict[Access, Node] = {}
        self.results: dict[Site, Node] = {}
        self.arguments: dict[Site, list[Node]] = {}
        self.end = steps.CONSTANT  # what a write is that nothing leads to
        self.aims = False  # it is a pointer assignment, whose target counts as read
        for access in accesses:
            site = access.site
            if access.place is None and site is not None:
                self.add_site(site)
            elif not access.mode & modes.HIDDEN or access.twin is None:
                self.at.setdefault(access.offset, []).append(access)
                if access.mode & WRITES:
                    self.writes[access] = Node()
                    self.writes[access].written = access
        self.statement(stmt)

    def add_site(self, site: Site) -> None:
        self.sites.setdefault(site.offset, []).append(site)
        self.results[site] = Node()
        self.results[site].site = site
        self.arguments[site] = []
        for index, access in enumerate(site.arguments):
            node = Node()
            node.site, node.index = site, index
            self.arguments[site].append(node)
            if access is not None:
                passed = Node()
                passed.read = access
                Wire(passed, node, "", True, "")

    def into(self, targets: list[Node], part: str, copies: bool, doubt: str) -> Node:
        node = Node()
        for target in targets:
            Wire(node, target, part, copies, doubt)
        return node

    def written_at(self, offset: int) -> list[Node]:
        return [self.writes[each] for each in self.at.get(offset, []) if each in self.writes]

    # Statements.

    def statement(self, stmt: s.Stmt) -> None:
        while isinstance(stmt, (s.Guarded, s.ForallStatement)):
            if isinstance(stmt, s.Guarded):
                self.feed(stmt.condition, Node())
            else:
                self.header(stmt.header)
            stmt = stmt.action
        if isinstance(stmt, (s.Assignment, s.PointerAssignment)):
            self.aims = isinstance(stmt, s.PointerAssignment)
            self.assignment(stmt.target, stmt.value)
        elif isinstance(stmt, s.Call):
            self.call(stmt)
        elif isinstance(stmt, s.Io):
            self.transfer(stmt)
        elif isinstance(stmt, s.Allocate):
            self.allocation(stmt)
        elif isinstance(stmt, s.Associate):
            for name, selector in stmt.pairs:
                self.feed(selector, self.into(self.written_at(name.start), "", True, ""))
        elif isinstance(stmt, s.Concurrent):
            self.header(stmt.header)
        elif isinstance(stmt, (s.Do, s.Select)):
            self.compute(expressions(stmt), self.into(list(self.writes.values()), "", True, ""), "")
        else:
            self.end = ""
            self.compute(expressions(stmt), Node(), "")

    def header(self, header: s.ConcurrentHeader) -> None:
        indexes = [each.variable for each in header.controls] + [n for _, n in header.locality]
        written = [node for name in indexes for node in self.written_at(name.start)]
        parts = [*header_parts(header), *[name for _, name in header.locality]]
        self.compute(parts, self.into(written, "", False, ""), "")

    def assignment(self, target: Expr, value: Expr) -> None:
        written = self.written_at(target.start) or list(self.writes.values())
        node = self.into(written, "", True, "")
        for site in self.sites.get(target.start, []):
            if site.name == "assignment(=)":
                is_whole = not site.form.actuals[0].traits & modes.COARSE
                Wire(node, self.arguments[site][1], "", is_whole, "")
        self.feed(value, node)
        self.aims = False
        chosen = self.into(written, "", False, steps.SUBSCRIPT)
        if not isinstance(target, Name):
            self.feed(target, chosen)

    def call(self, stmt: s.Call) -> None:
        if self.paired(stmt.callee, stmt.args) is None or self.writes:
            self.end = steps.INPUT  # such as the clock
            callee = stmt.callee
            moves = isinstance(callee, Name) and callee.name == "move_alloc"
            filled = [node for each, node in self.writes.items() if not moves or not is_read(each)]
            node = self.into(filled, "", moves, "")
            for arg in stmt.args:
                self.feed(arg, node)

    def transfer(self, stmt: s.Io) -> None:
        written = list(self.writes.values())
        data, choices = (
            self.into(written, "", False, ""),
            self.into(written, "", False, steps.SUBSCRIPT),
        )
        units = [each.value for each in stmt.controls if each.name == "unit"]
        internal = stmt.verb in ("read", "write") and any(self.is_text(each) for each in units)
        self.end = steps.CONSTANT if internal else steps.INPUT
        for control in stmt.controls:
            is_group = control.name in ("nml", "fmt") and stmt.verb == "write"
            is_data = internal and (control.name == "unit" or is_group)
            self.feed(control, data if is_data else choices)
        for item in stmt.items:
            self.feed(item, data if internal and stmt.verb == "write" else choices)

    def is_text(self, unit: Expr) -> bool:
        accesses = self.at.get(unit.start, [])
        return any(e.place is not None and e.type().base in (CHARACTER, "") for e in accesses)

    def allocation(self, stmt: s.Allocate) -> None:
        self.end = steps.ALLOCATION
        objects: list[Node] = []
        for each in stmt.objects:
            written = self.written_at(each.start)
            objects += written
            self.compute(children(each), self.into(written, "@", False, ""), "")
        for option in stmt.options:
            copies = option.name == "source"
            fed = objects if copies or option.name == "mold" else []
            self.feed(option, self.into(fed, "" if copies else "@", copies, ""))

    # Expressions.

    def compute(self, parts: list[Expr], target: Node, doubt: str) -> None:
        node = self.into([target], "", False, doubt)
        for each in parts:
            self.feed(each, node)

    def feed(self, expr: Expr, target: Node) -> None:
        """Wire an expression so that the target is a copy of its value."""
        if isinstance(expr, Name):
            self.name(expr.start, target)
        elif isinstance(expr, Apply):
            self.applied(expr, target)
        elif isinstance(expr, (Component, Paren, Keyword, ArrayConstructor)):
            for each in children(expr):
                self.feed(each, target)
        elif isinstance(expr, Coindexed):
            self.feed(expr.base, target)
            self.compute(expr.args, target, steps.SUBSCRIPT)
        elif isinstance(expr, ImpliedDo):
            for each in expr.items:
                self.feed(each, target)
            self.compute(control_parts(expr.control)[1:], target, "")
        elif isinstance(expr, (Operation, Unary)):
            self.operation(expr, target)
        elif not isinstance(expr, Literal):
            self.compute(children(expr), target, "")

    def name(self, offset: int, target: Node) -> None:
        for access in self.at.get(offset, []):
            inquires = access.mode & (modes.READ | modes.STATUS) == modes.STATUS_READ
            if is_read(access) or (inquires and not access.mode & modes.CALL):
                node = self.reads.get(access)
                if node is None:
                    node = self.reads[access] = Node()
                    node.read, node.inquires = access, inquires and not self.aims
                doubt = steps.ALIAS if access.name == UNNAMED else ""
                Wire(node, target, "", not node.inquires, doubt)

    def applied(self, expr: Apply, target: Node) -> None:
        base, aims = expr.base, self.aims
        self.aims = False
        site = self.paired(base, expr.args)
        named = self.at.get(base.start, [])
        symbols = [each.symbol for each in named if each.symbol is not None and not each.implicit]
        kind = symbols[0].kind if symbols and isinstance(base, Name) else sym.VARIABLE
        if site is not None:
            Wire(self.results[site], target, "", True, "")
            self.name(base.start, target)
            for each in self.sites[base.start]:
                if each.name == "final" and each.arguments[0] is None:
                    Wire(self.results[site], self.arguments[each][0], "", False, "")
        elif kind in (sym.TYPE, sym.GENERIC) and symbols[0].details().derived is not None:
            self.constructor(symbols[0], expr.args, target)
        elif (
            named and kind in (sym.VARIABLE, sym.CONSTANT, sym.UNKNOWN) and not self.calls_at(base)
        ):
            self.compute(expr.args, target, steps.SUBSCRIPT)
            self.aims = aims
            self.feed(base, target)
        else:
            self.mix([base, *expr.args], self.calls_at(base), target)
        self.aims = aims

    def calls_at(self, base: Expr) -> list[Site]:
        """Return those in a statement function, and one whose arguments could not be paired."""
        sites = self.sites.get(base.start, [])
        return [
            e for e in sites if e.name != "final" and "(" not in e.name and e.name != "namelist"
        ]

    def paired(self, callee: Expr, args: list[Expr]) -> Site | None:
        """Wire the arguments of a call, and return its site."""
        for site in self.sites.get(callee.start, []):
            if isinstance(callee, Component) and site.name.endswith("%" + callee.name):
                args = [callee.base, *args]
            elif not isinstance(callee, Name) or site.name != callee.name:
                continue
            if len(args) != len(site.arguments):
                self.mix(args, [site], Node())
                return site
            for index, arg in enumerate(args):
                self.feed(arg, self.arguments[site][index])
            return site
        return None

    def constructor(self, symbol: Symbol, args: list[Expr], target: Node) -> None:
        derived = symbol.details().derived
        parts: dict[str, str] = {}
        for ancestor in [] if derived is None else lineage(derived)[::-1]:
            for name, component in ancestor.components.items():
                if not component.attributes & sym.TYPE_PARAMETER:
                    parts[name] = f"%{name}{marker_of(component)}"
        in_order = list(parts.values()) if derived is not None and not derived.parent_name else []
        for index, arg in enumerate(args):
            positional = in_order[index] if index < len(in_order) else ""
            part = parts.get(arg.name, "") if isinstance(arg, Keyword) else positional
            self.feed(arg, self.into([target], part, bool(part), ""))

    def operation(self, expr: Operation | Unary, target: Node) -> None:
        operands = children(expr)
        offsets = [expr.start] if isinstance(expr, Unary) else []
        for each in operands[:-1] if self.sites else []:
            offsets += [each.end, each.end + 1]
        found = [site for offset in offsets for site in self.sites.get(offset, [])]
        sites = [site for site in found if site.name.startswith("operator(")]
        if len(sites) != 1 or len(sites[0].arguments) != len(operands) or is_uncertain(sites[0]):
            self.mix(operands, sites, target)
            return
        Wire(self.results[sites[0]], target, "", True, "")
        for index, operand in enumerate(operands):
            self.feed(operand, self.arguments[sites[0]][index])

    def mix(self, parts: list[Expr], sites: list[Site], target: Node) -> None:
        """Let any of the parts and results go to the target, and to any argument of the sites."""
        node = self.into([target], "", False, "")
        for each in parts:
            self.feed(each, node)
        for site in sites:
            Wire(self.results[site], node, "", False, "")
            for index, argument in enumerate(self.arguments[site]):
                if site.arguments[index] is None:
                    Wire(node, argument, "", False, "")


def is_uncertain(site: Site) -> bool:
    return site.form.traits & modes.UNCERTAIN != 0


def is_read(access: Access) -> bool:
    """Tell whether it gives a variable's value, a constant's, or that of a statement function."""
    symbol = access.symbol
    if access.place is not None or symbol is None:
        return access.mode & modes.READ != 0
    if symbol.kind == sym.STATEMENT_FUNCTION:
        return True
    return symbol.kind == sym.CONSTANT and not access.mode & modes.STATIC
