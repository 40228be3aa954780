"""Collects the accesses of directives.

Invariant: whatever a clause computes is read. Where every build counts, a region's copies are
other variables too: the values from before it may outlast it, and clauses that fill a copy
read the original. The serial meaning stays possible.
"""

from typing import final

from fortflow.analysis.accesses import modes, places
from fortflow.analysis.accesses.recorder import Recorder
from fortflow.analysis.accesses.references import designate, read, read_all
from fortflow.analysis.directives.regions import Nest, Regions
from fortflow.analysis.directives.sharing import device_action, makes_copies, may_copy, reads_items
from fortflow.semantics import symbols as sym
from fortflow.semantics.directives import listed_names
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find, has_no_implicit_type
from fortflow.syntax.expressions import Apply, Coindexed, Component, Expr, Name
from fortflow.syntax.statements import Clause, Directive
from fortflow.syntax.walk import names_in


def directive(rec: Recorder, stmt: Directive) -> None:
    rec.uncertain += 1  # a build may ignore it
    for form in stmt.forms():
        for clause in form.clauses:
            for value in clause.values:
                _compute(rec, clause, value)
            for item in clause.items:
                _subscripts(rec, clause, item)
            _read_variables(rec, clause.mentions)
            if rec.scope.library.every_build:
                _use_items(rec, form, clause)
    rec.uncertain -= 1


def _is_variable(rec: Recorder, name: str) -> bool:
    symbol = find(rec.scope, name)
    if symbol is None or symbol is PERHAPS:
        return False
    return symbol.kind == sym.VARIABLE or symbol.kind == sym.UNKNOWN


def _read_variables(rec: Recorder, names: list[Name]) -> None:
    read_all(rec, [name for name in names if _is_variable(rec, name.name)])


def _compute(rec: Recorder, clause: Clause, value: Expr) -> None:
    names = names_in([value])
    if clause.iterators or any(_is_undeclared(rec, name.name) for name in names):
        _read_variables(rec, [name for name in names if name.name not in clause.iterators])
    else:
        read(rec, value)


def _is_undeclared(rec: Recorder, name: str) -> bool:
    """Tell whether a name can mean something only in a build that heeds the directive."""
    if find(rec.scope, name) is not None or intrinsic(name) is not None:
        return False
    return has_no_implicit_type(rec.scope, name)


def _subscripts(rec: Recorder, clause: Clause, item: Expr) -> None:
    while isinstance(item, (Apply, Coindexed, Component)):
        if not isinstance(item, Component):
            for arg in item.args:
                _compute(rec, clause, arg)
        item = item.base
    if not isinstance(item, Name):
        _compute(rec, clause, item)


def _use_items(rec: Recorder, stmt: Directive, clause: Clause) -> None:
    """These reads are implicit, since to copy what is undefined is no fault."""
    copies = reads_items(stmt, clause)
    if not copies and not device_action(stmt, clause):
        return
    for name in listed_names(rec.scope, clause):
        named = Name(clause.start, clause.start, name)
        is_implicit = clause.understood and find(rec.scope, name) is None
        is_data = _is_variable(rec, name) or (
            is_implicit and not has_no_implicit_type(rec.scope, name)
        )
        access = designate(rec, named, True) if is_data else None
        if access is not None and access.place is not None:
            access.implicit = True
            rec.emit(access, modes.STATUS_READ | (modes.READ if copies else 0))


@final
class Copies:
    """Leads an edge round each region that may work on copies."""

    def __init__(self, rec: Recorder) -> None:
        self._rec = rec
        self._regions = Regions(rec.body.scope, rec.body.unit)
        self._open: dict[int, list[tuple[Nest, int]]] = {}  # by last statement, with a block

    def after(self, index: int) -> None:
        """Open and close the regions that do so with this statement."""
        rec = self._rec
        for region in self._regions.opened.get(index, []):
            if makes_copies(region):
                self._open.setdefault(region.last, []).append((region, rec.at))
                rec.start([rec.at])
        for region, before in self._open.pop(index, []):
            self._spare_originals(region, before)
            edge = (before, rec.start([before, rec.at]))
            rec.body.detours.add(edge)
            rec.body.bypasses.add(edge)

    def _spare_originals(self, region: Nest, before: int) -> None:
        """A routine that is called inside the region may still see the original."""
        copied: dict[str, bool] = {}
        for block in self._rec.body.blocks[before + 1 :]:
            for access in block.events:
                place = access.place
                if place is None or not access.mode & (modes.KILL | modes.STATUS_KILL):
                    continue
                if place.variable.traits & places.EXPOSED:
                    name = access.name.partition("%")[0]
                    if name not in copied:
                        copied[name] = may_copy(region, name)
                    if copied[name]:
                        access.mode &= ~(modes.KILL | modes.STATUS_KILL)
