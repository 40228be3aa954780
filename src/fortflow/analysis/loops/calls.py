"""What one call gives to one of the routines that it may reach.

Invariant: a form is the value that a callee's term has when this call enters it, or None.
"""

from typing import final

from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.places import Place
from fortflow.analysis.effects.outcomes import position_of
from fortflow.analysis.loops import forms, versions
from fortflow.analysis.loops.forms import ONE, ZERO, Form, constant
from fortflow.analysis.loops.statements import Reference, written_at
from fortflow.analysis.loops.terms import Leaf, Term
from fortflow.analysis.loops.values import Values
from fortflow.records import Target
from fortflow.semantics import symbols as sym
from fortflow.source.lines import VARIES
from fortflow.syntax import expressions as x
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Expr


@final
class Call:
    def __init__(self, values: Values, site: Site, target: Target, position: int) -> None:
        self.values = values
        self.site = site
        self.position = position
        self.moment = values.versions.moment(position)
        self.written = self.written_arguments()
        self.indexes = {position_of(target, index): index for index in range(len(site.arguments))}

    def written_arguments(self) -> list[Expr]:
        """Return an expression for each of the site's arguments, or else none."""
        site, stmt = self.site, self.values.structure.statement(self.position)
        callee: Expr | None = None
        args: list[Expr] = []
        if stmt.line.flags & VARIES:
            return []
        if isinstance(stmt, s.Call) and stmt.callee.start == site.offset:
            callee, args = stmt.callee, stmt.args
        else:
            expr = written_at(self.moment, site.stmt, site.offset)
            if isinstance(expr, x.Apply):
                callee, args = expr.base, expr.args
        if isinstance(callee, x.Component) and site.name.endswith("%" + callee.name):
            args = [callee.base, *args]
        elif not isinstance(callee, x.Name) or callee.name != site.name:
            return []
        plain = [each.value if isinstance(each, x.Keyword) else each for each in args]
        return plain if len(plain) == len(site.arguments) else []

    def form(self, term: Term | None) -> Form | None:
        if term is None:
            return None
        total = constant(term.constant)
        for factor, leaf in term.parts:
            value = self.leaf(leaf)
            if value is None:
                return None
            total = total.plus(value, factor)
        return total

    def leaf(self, leaf: Leaf) -> Form | None:
        if leaf.kind == versions.PRESENT:
            return self.by_presence(leaf)
        if leaf.operands:
            return self.operation(leaf)
        if leaf.root:
            return self.of_place(leaf, self.values.versions.outside(leaf.root).follow(leaf.path))
        index = self.indexes.get(leaf.position, -1)
        if index < 0 or not self.written:
            return None
        expr, access = self.written[index], self.site.arguments[index]
        if leaf.kind == versions.VALUE and not leaf.path:
            return self.values.integer(expr, self.moment, True)
        if isinstance(expr, x.ArrayConstructor) and leaf.kind == versions.ELEMENT:
            items = [self.values.integer(each, self.moment, False) for each in expr.items]
            is_known = 0 <= leaf.index < len(items) and None not in items
            return items[leaf.index] if is_known and not leaf.path else None
        if access is None or access.place is None or is_a_view(access):
            return None
        if leaf.kind != versions.ELEMENT and not leaf.path and isinstance(expr, x.Apply):
            is_size = leaf.kind == versions.SIZE  # even `a(:)` has other bounds than `a`
            return self.extent(access.place, expr, leaf.index) if is_size else None
        return self.of_place(leaf, access.place.follow(leaf.path)) if access.whole else None

    def of_place(self, leaf: Leaf, place: Place) -> Form | None:
        values = self.values
        holder = place.outer
        while holder is not None:
            if holder.symbol is not None and holder.symbol.rank != 0:
                return None
            holder = holder.outer
        if leaf.kind == versions.VALUE:
            return values.held(place, self.position)
        rank = 0 if place.symbol is None else place.symbol.rank
        if leaf.kind == versions.ELEMENT:
            return values.element(place, leaf.index, self.position) if rank == 1 else None
        if leaf.index >= rank:
            return None
        return values.bounds.asked(leaf.kind, place, leaf.index, self.position)

    def extent(self, place: Place, section: x.Apply, dimension: int) -> Form | None:
        """Return that of a section of a whole array."""
        values, args = self.values, section.args
        ranges = [index for index, each in enumerate(args) if isinstance(each, x.Range)]
        points = [each for each in args if not isinstance(each, x.Range)]
        if isinstance(section.base, x.Apply) or place.symbol is None or place.symbol.rank < 1:
            return None  # the brackets give a substring
        if any(Reference(section).subscripts[:-1]) or dimension >= len(ranges):
            return None
        if any(values.integer(each, self.moment, False) is None for each in points):
            return None  # it may be a vector
        at = ranges[dimension]
        given = args[at]
        if not isinstance(given, x.Range) or given.step is not None:
            return None
        if given.low is None and given.high is None:
            size = Leaf(versions.SIZE, [])
            size.index = at
            return self.of_place(size, place)
        low = values.bounds.declared(place, at, False, self.position)
        high = values.bounds.declared(place, at, True, self.position)
        low = low if given.low is None else values.integer(given.low, self.moment, True)
        high = high if given.high is None else values.integer(given.high, self.moment, True)
        if low is None or high is None:
            return None
        return values.algebra.extreme(forms.MAXIMUM, [high.minus(low).shifted(1), ZERO])

    def by_presence(self, leaf: Leaf) -> Form | None:
        index = self.indexes.get(leaf.position, -1)
        if leaf.root or -1 in self.indexes or not self.written:
            return None
        if index < 0:
            return ZERO
        access, expr = self.site.arguments[index], self.written[index]
        if access is None:  # but NULL() is absent, and so may be what a function points to
            is_operation = isinstance(expr, (x.Operation, x.Unary))
            if is_operation and len(self.values.history.calls(self.position, self.position)) > 1:
                return None
            return None if isinstance(expr, (x.Apply, x.Conditional)) else ONE
        place, symbol = access.place, access.symbol
        if place is None or symbol is None:
            return None
        if place.descriptor is not None and not isinstance(expr, x.Apply):
            return None  # it is absent if it has no storage
        is_optional = symbol.attributes & sym.OPTIONAL != 0 and isinstance(expr, x.Name)
        return self.values.presence(place) if is_optional else ONE

    def operation(self, leaf: Leaf) -> Form | None:
        algebra = self.values.algebra
        given = [self.form(each) for each in leaf.operands]
        operands = [each for each in given if each is not None]
        if leaf.kind == "product" and any(each.equals(ZERO) for each in operands):
            return ZERO  # even if another factor is an absent dummy
        if len(operands) < len(given):
            return None
        if leaf.kind == "quotient":
            return algebra.quotient(operands[0], operands[1].constant)
        if leaf.kind != "product":
            return algebra.extreme(forms.MINIMUM if leaf.kind == "min" else forms.MAXIMUM, operands)
        product: Form | None = ONE
        for operand in operands:
            product = None if product is None else algebra.times(product, operand)
        return product


def is_a_view(access: Access) -> bool:
    """Tell whether it goes by an associate name, which may select a part of its place."""
    return access.symbol is None or access.symbol.attributes & sym.ASSOCIATE != 0
