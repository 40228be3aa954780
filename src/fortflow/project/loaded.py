"""A parsed file and the analyses of its units.

Invariant: each analysis is built when it is first asked for, once, and counted in the trace.
"""

import gc
from collections.abc import Callable
from functools import cached_property
from typing import Any, ParamSpec, Protocol, TypeVar

from fortflow.analysis.accesses.body import Body
from fortflow.analysis.accesses.builder import build_body
from fortflow.analysis.accesses.release import release_body, release_scope
from fortflow.analysis.clones.shapes import fill_shapes
from fortflow.analysis.effects.sketch import sketch
from fortflow.analysis.effects.solver import Solver
from fortflow.analysis.flow.chains import Chains
from fortflow.analysis.flow.liveness import Liveness
from fortflow.analysis.flow.queries import Flow
from fortflow.project.memory import collector_paused
from fortflow.project.parsing import Parsed
from fortflow.records import Shapes, Sketch
from fortflow.semantics.declare import unit_key
from fortflow.semantics.symbols import ROUTINE_SCOPE, Library, Scope
from fortflow.semantics.units import declare_file
from fortflow.syntax.walk import has_inner_scopes
from fortflow.timeline import Timeline

P = ParamSpec("P")
T = TypeVar("T")


class Shelf(Protocol):
    """The other files of a program, in whichever process this is."""

    def files_with(self, key: str) -> list[str]:
        """Return those that define a routine or a module."""

    def borrow(self, path: str) -> tuple["LoadedFile", bool]:
        """Return one, and whether the borrower must release it."""


class LoadedFile:
    """Only `Analyses.flow` needs the solver."""

    def __init__(
        self, parsed: Parsed, library: Library, trace: Timeline, solver: Solver | None = None
    ) -> None:
        self.parsed = parsed
        self.path = parsed.input.path
        self.source = parsed.source
        self.tree = parsed.tree
        self.library = library
        self.trace = trace
        self.solver = solver
        self.shelf: Shelf | None = None
        self._shared: dict[object, Any] = {}

    def shared(self, make: Callable[["LoadedFile"], T]) -> T:
        """Return `make(self)`, which is worked out once."""
        if make not in self._shared:
            self._shared[make] = make(self)
        found: T = self._shared[make]
        return found

    @cached_property
    def units(self) -> list["Analyses"]:
        """Every module and routine, in the order of the text."""
        path = self.path
        scopes = traced(self.trace, "declare", path, declare_file, self.tree, path, self.library)
        units: dict[Scope | None, Analyses] = {}
        for scope in scopes:
            units[scope] = Analyses(self, scope, units.get(scope.host))
        return list(units.values())

    @cached_property
    def routines(self) -> dict[str, list["Analyses"]]:
        """The routines by each key that they can be called by."""
        found: dict[str, list[Analyses]] = {}
        for each in self.units:
            unit = each.scope.unit
            if unit is None or each.scope.kind != ROUTINE_SCOPE:
                continue
            host = "" if each.host is None else each.host.scope.key
            keys = [each.scope.key]
            keys += [unit_key(unit, entry.name.name, host) for entry in unit.entries]
            labels = [unit.binding] + [entry.binding for entry in unit.entries]
            for key in keys + ["c:" + label for label in labels if label]:
                found.setdefault(key, []).append(each)
        return found

    def release(self) -> None:
        """Free the analyses at once. Nobody may hold any part of them."""
        for unit in self.__dict__.pop("units", []):
            unit.release()
        self.__dict__.pop("routines", None)
        self._shared.clear()

    def shapes(self) -> list[Shapes]:
        """Return those of each routine whose constructs match."""
        numbers = {each: number for number, each in enumerate(self.units)}
        found: list[Shapes] = []
        for each, number in numbers.items():
            scope, unit = each.scope, each.scope.unit
            if unit is not None and unit.body and not unit.irregular:
                shapes = Shapes(number, numbers[each.host or each])
                scopes = each.body.scopes if has_inner_scopes(unit) else []
                arguments = (shapes, scope, scopes, self.source)
                traced(self.trace, "shapes", scope.key, fill_shapes, *arguments)
                found.append(shapes)
        return found


class Analyses:
    """Those of one module or routine."""

    def __init__(self, file: LoadedFile, scope: Scope, host: "Analyses | None") -> None:
        self.file = file
        self.scope = scope
        self.host = host

    @cached_property
    def body(self) -> Body:
        return self._build("body", build_body, self.scope)

    @cached_property
    def chains(self) -> Chains:
        return self._build("chains", Chains, self.body)

    @cached_property
    def sketch(self) -> Sketch:
        return self._build("sketch", sketch, self.body, self.file.parsed.input.stub)

    @cached_property
    def flow(self) -> Flow:
        assert self.file.solver is not None
        host = self.host
        outer = host.body if host is not None and host.scope.kind == ROUTINE_SCOPE else None
        return self._build("flow", Flow, self.body, self.chains, self.file.solver, outer)

    @property
    def has_flow(self) -> bool:
        return "flow" in self.__dict__

    @cached_property
    def liveness(self) -> Liveness:
        return self._build("liveness", Liveness, self.flow)

    def complete_chains(self) -> None:
        """Build them for every variable, and not only for those that were asked about."""
        if "chains" in self.__dict__:
            self.chains.build_all()
        else:
            self.chains = self._build("chains", _complete_chains, self.body)

    def release(self) -> None:
        if "chains" in self.__dict__:
            self.chains.release()
        if "body" in self.__dict__:
            release_body(self.body)
        release_scope(self.scope)
        self.__dict__.clear()

    def _build(self, phase: str, make: Callable[P, T], *args: P.args, **named: P.kwargs) -> T:
        return traced(self.file.trace, phase, self.scope.key, make, *args, **named)


def _complete_chains(body: Body) -> Chains:
    chains = Chains(body)
    chains.build_all()
    return chains


def traced(
    trace: Timeline, phase: str, detail: str, make: Callable[P, T], *args: P.args, **named: P.kwargs
) -> T:
    began = trace.begin()
    if gc.isenabled():
        with collector_paused():
            result = make(*args, **named)
    else:  # entering a pause costs more than most routines do
        result = make(*args, **named)
    trace.end(phase, detail, began)
    return result
