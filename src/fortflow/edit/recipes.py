"""Checks a recipe's own statements, and has the draft place those that cannot stay where asked.

Invariant: a statement stays if its neighbour belongs in the same part of the unit. Any other goes
to the nearest place in its own part, once, in the configurations that have a neighbour of it.
"""

from functools import cache
from typing import NamedTuple

from fortflow.edit.additions import Additions
from fortflow.edit.cpp import check_guard, guarded
from fortflow.edit.draft import Draft
from fortflow.edit.edits import AFTER, DECLARATION, IMPLICIT, INSTEAD, START, Edit, Refused
from fortflow.edit.imports import depends_on, later_modules
from fortflow.edit.requests import WITHIN, LinePlanner, Request, points_in
from fortflow.edit.rows import CODE, CPP, Row
from fortflow.edit.snippets import Piece, rank_of
from fortflow.edit.unit_points import is_idle
from fortflow.edit.writer import Point
from fortflow.project.loaded import Analyses
from fortflow.semantics import symbols as sym
from fortflow.semantics.body_names import formula_head
from fortflow.semantics.lookup import (
    PERHAPS,
    certain_formulas,
    is_generic,
    visible,
)
from fortflow.semantics.modules import module_scope, top_scope
from fortflow.semantics.symbols import Scope
from fortflow.semantics.variation import is_declared_in
from fortflow.source.branches import Branch, excludes, implies
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.walk import declared_names, own_statements


class _Home(NamedTuple):
    """A unit, or its BLOCK at some position: what has a specification part."""

    owner: Analyses
    block: int | None

    @property
    def scope(self) -> Scope:
        return self.owner.scope if self.block is None else self.owner.body.scopes[self.block + 1]

    @property
    def declarations(self) -> list[s.Stmt]:
        unit = self.owner.body.unit
        return (unit if self.block is None else unit.blocks[self.block]).declarations


class _Neighbour(NamedTuple):
    home: _Home | None  # None inside a type or an interface, where all text stays
    rank: int | None  # of the part that it is in; None for the head of its home


def _key(piece: Piece) -> tuple[object, ...]:
    rows = [row for row in piece.rows if row.kind in (CODE, CPP)]
    return tuple((row.flags, "".join(row.text.lower().split())) for row in rows)


def _defined(stmt: s.Stmt) -> list[str]:
    """Return the names that no other statement may give a type or a definition."""
    if isinstance(stmt, d.Declaration):
        return declared_names(stmt) if stmt.type else []
    return declared_names(stmt) if isinstance(stmt, (d.TypeDefinition, d.Unit)) else []


class Recipe:
    """All the requests of one change. It is made first, so that planners keep off its names."""

    def __init__(self, draft: Draft, requests: list[Request]) -> None:
        self._draft = draft
        self._replaced = {each.line for each in requests if each.place == INSTEAD}
        self._specified = cache(_specified)
        self._known = cache(self._definitions)
        self._branches: dict[tuple[object, ...], Branch | None] = {}  # that have what is moved
        self._added: dict[tuple[_Home, str], dict[object, tuple[Branch | None, bool]]] = {}
        self._with_other_uses: set[_Home | None] = set()
        for request in requests:
            home, line, text = self._neighbour(request).home, request.line, request.text
            if request.place == INSTEAD and isinstance(request.stmt, d.Use):
                self._with_other_uses.add(home)
            unit: Analyses | None = request.owner
            draft.names(request.owner).avoid(labels=text.labels)
            while unit is not None:
                draft.names(unit).avoid(text.names)
                unit = unit.host
            for piece in text.pieces:
                key = (home, _key(piece))
                branch = self._branches.get(key, line.branch)
                while branch is not None and not implies(line.branch, branch):
                    branch = branch.outer
                self._branches[key] = branch

    def edits(self, group: list[Request]) -> list[Edit]:
        """Plan the requests of one group. Raises `Refused` or `BadEdits`."""
        writer = self._draft.writer(group[0].owner.file)
        if any(row.kind == CPP for each in group for row in each.text.rows) and not writer.has_cpp:
            reason = "the text has cpp lines, but the file may not be preprocessed; "
            raise Refused("edit-needs-cpp", reason + "give it a suffix in capitals")
        with self._draft.attempt():
            staying = [(request, self._place(request)) for request in group]
            if group[0].place == WITHIN:
                return []
            return LinePlanner(writer, staying).edits(self._replaced)

    def _neighbour(self, request: Request) -> _Neighbour:
        owner, stmt, unit = request.owner, request.stmt, request.owner.body.unit
        if request.place == WITHIN:
            return _Neighbour(_Home(owner, None), None)
        if stmt in self._specified(owner):
            return self._specified(owner)[stmt]
        is_after = request.place == AFTER
        block = points_in(owner.file, owner.scope, unit).block_round(stmt.line, is_after)
        is_head = is_after and isinstance(stmt, s.Block)
        rank = DECLARATION if stmt in certain_formulas(owner.scope) else START
        return _Neighbour(_Home(owner, block), None if is_head else rank)

    def _place(self, request: Request) -> list[Row]:
        """Ask the draft for the pieces that must move, and return the rows of the others."""
        home, near = self._neighbour(request)
        staying: list[Row] = []
        for piece in request.text.pieces:
            rank = piece.rank
            if request.place == WITHIN and rank in (None, START):
                rank = DECLARATION  # it holds only comments, directives or the like
            elif rank == START and near != START and not self._must_run(request, piece):
                rank = None
            if home is None or rank is None or rank == near:
                staying += piece.rows
                if home is not None:
                    self._check(home, piece, request.line.branch, object())
            else:
                self._move(request, home, piece, rank, near)
        return staying

    def _must_run(self, request: Request, piece: Piece) -> bool:
        """Tell whether a piece of a body cannot stand among the declarations."""
        if isinstance(request.stmt, s.Block) and not request.stmt.declarations:
            return False
        stmts = [x for x in piece.statements if not isinstance(x, s.Directive) and not is_idle(x)]
        if request.stmt in certain_formulas(request.owner.scope):
            return not all(formula_head(each)[0] for each in stmts)
        return bool(stmts)

    def _move(
        self, request: Request, home: _Home, piece: Piece, rank: int, near: int | None
    ) -> None:
        file, key = home.owner.file, _key(piece)
        additions = self._draft.additions(file, home.owner.body.unit, home.block)
        branch = request.line.branch if rank == START else self._branches[home, key]
        if piece.statements and all(self._has(home, each) for each in piece.statements):
            return
        self._check(home, piece, branch, key)
        point, within = self._point(home, additions, rank, near), additions.points.branch
        branch = within if implies(within, branch) else branch
        check_guard(file.source, branch, within, file.source, point.number + 1, "edit-no-place")
        rows = guarded(piece.rows, branch, within)
        additions.insert(point, rank, rows, key if key and rank != START else None)

    def _point(self, home: _Home, additions: Additions, rank: int, near: int | None) -> Point:
        points = additions.points
        if rank == START:
            formulas = certain_formulas(home.owner.scope) if home.block is None else []
            return additions.needed(points.start(formulas), "an executable statement")
        if rank == DECLARATION:
            point = points.top if near is not None and near < rank else points.declarations
            return additions.needed(point, "a declaration")
        if rank == IMPLICIT:
            return additions.needed(points.implicit, "an IMPLICIT statement")
        return additions.needed(points.uses, "a USE")

    # What a scope has already.

    def _definitions(self, home: _Home) -> dict[str, list[Line]]:
        """Return the lines that define each name, and are to stay."""
        contained = home.owner.body.unit.contains if home.block is None else []
        found: dict[str, list[Line]] = {}
        for stmt in [*home.declarations, *contained]:
            for name in [] if stmt.line in self._replaced else _defined(stmt):
                found.setdefault(name, []).append(stmt.line)
        return found

    def _imported(self, home: _Home, name: str) -> list[sym.Symbol]:
        """Return what a name has from USE statements, unless the recipe changes those."""
        found = [] if home in self._with_other_uses else visible(home.scope, name)
        return [each for each in found if each is not PERHAPS and each.scope is not home.scope]

    def _has(self, home: _Home, stmt: s.Stmt) -> bool:
        """Tell whether a USE would give a scope nothing new."""
        if not isinstance(stmt, d.Use) or not stmt.only or not stmt.items:
            return False
        scope = home.scope
        return all(
            (stmt.module, remote) in scope.imports.get(local.name, [])
            and self._imported(home, local.name)
            and is_declared_in(scope, local.name, None)
            for local, remote in stmt.items
        )

    def _check(self, home: _Home, piece: Piece, branch: Branch | None, key: object) -> None:
        """Refuse a piece that gives a name a second meaning. Those with one `key` are one."""
        uses = [stmt for stmt in piece.statements if isinstance(stmt, d.Use)]
        defined = [name for stmt in piece.statements for name in _defined(stmt)]
        taken = [name for name in defined if self._imported(home, name)]
        for use in uses:
            self._check_module(home.owner, use.module)
            taken += [x.name for x, name in use.items if self._differs(home, x.name, use, name)]
        names = dict.fromkeys(defined, False) | {x.name: True for u in uses for x, _ in u.items}
        for name, is_use in names.items():
            rivals = [line.branch for line in self._known(home).get(name, [])]
            for other, (there, was_use) in self._added.get((home, name), {}).items():
                rivals += [there] * (other != key and not (is_use and was_use))
            taken += [] if all(excludes(branch, each) for each in rivals) else [name]
        if taken and not any(row.kind == CPP for row in piece.rows):
            where = home.owner.scope.key
            reason = f"'{taken[0]}' is declared in {where} already; ask it for a fresh name"
            raise Refused("edit-name-taken", reason)
        for name, is_use in names.items():
            self._added.setdefault((home, name), {})[key] = (branch, is_use)
            self._draft.names(home.owner).reserve(name)

    def _differs(self, home: _Home, local: str, use: d.Use, remote: str) -> bool:
        """Tell whether a scope certainly imports something else under a name."""
        scope = home.scope
        module = module_scope(scope.library, use.module, scope.file)
        wanted = {x.key() for x in visible(module, remote) if x.kind != sym.UNKNOWN}
        there = [x for x in self._imported(home, local) if x.kind != sym.UNKNOWN]
        return bool(wanted) and any(x.key() not in wanted and not is_generic(x) for x in there)

    def _check_module(self, user: Analyses, module: str) -> None:
        top = top_scope(user.scope).key
        if depends_on(user.scope, module, top) or module in later_modules(user):
            reason = f"{module} cannot be compiled before {top}, which would use it"
            raise Refused("edit-module-order", reason)


def _specified(owner: Analyses) -> dict[s.Stmt, _Neighbour]:
    """Return where each of a unit's statements stands that is not of its body."""
    unit = owner.body.unit
    running = set(unit.body)
    found = {x: _Neighbour(None, None) for x in own_statements(unit) if x not in running}
    for home in [_Home(owner, block) for block in [None, *unit.blocks]]:
        first = unit.body[0 if home.block is None else home.block + 1].line if unit.body else None
        for stmt in home.declarations:
            line = stmt.line
            is_late = first is not None and first.file == line.file and first.first < line.first
            found[stmt] = _Neighbour(home, rank_of(stmt) or (START if is_late else DECLARATION))
    return found
