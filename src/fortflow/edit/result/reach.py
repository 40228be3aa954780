"""Which units that were not edited may be read otherwise because of the edits.

Invariant: it errs toward too many. A unit is reached if it names something whose declarations
differ, or lies in a unit that gains or loses names which no statement lists.
"""

from fortflow.edit.result.pairing import Versions
from fortflow.edit.result.reading import Reading
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.lookup import exports
from fortflow.semantics.symbols import Scope
from fortflow.source.lines import Line
from fortflow.syntax import declarations as d
from fortflow.syntax.statements import Stmt
from fortflow.syntax.walk import expressions, names_in, nested, own_names


class Reach:
    def __init__(self, edited: list[Versions]) -> None:
        self._edited = {each.new.path for each in edited}
        self._local: dict[Scope, set[str] | None] = {}  # by new scope; None for every name
        self._exported: set[str] = set()  # what the users of some module gain or lose
        self._signatures: set[str] = set()  # the routines that ask other things of a call
        for versions in edited:
            for old, new in versions.units:
                if old is not None:
                    self._compare(versions, old, new)
            self._exported.update(_name(each) for each in versions.gone if each.host is None)

    def _compare(self, versions: Versions, old: Analyses, new: Analyses) -> None:
        before, after = old.scope, new.scope
        if _demands(before) != _demands(after):
            self._signatures.add(_name(new))
        assert before.unit is not None and after.unit is not None
        if not after.unit.contains and after.kind != sym.MODULE_SCOPE:
            return
        changed = [each for each in _specification(before) if each.line not in versions.staying]
        changed += [each for each in _specification(after) if each.line not in versions.kept]
        names = {each.name for stmt in changed for each in names_in(expressions(stmt))}
        names |= _contained(before.unit) ^ _contained(after.unit)
        is_open = before.wildcards != after.wildcards or not all(map(str.isidentifier, names))
        is_open |= any(isinstance(stmt, d.Implicit) for stmt in changed)
        self._local[after] = None if is_open else names
        if after.kind == sym.MODULE_SCOPE:
            self._exported.update(n for n in names if _offers(before, n) != _offers(after, n))

    def touches(self, routine: Analyses) -> bool:
        names = [self._exported, self._signatures]
        scope: Scope | None = routine.scope
        while scope is not None:
            local = self._local.get(scope, set())
            if local is None:
                return True
            names.append(local)
            scope = scope.host
        assert routine.scope.unit is not None
        own = own_names(routine.scope.unit) | _imported(routine.scope) if any(names) else set()
        return not all(own.isdisjoint(each) for each in names)

    def calls_in(self, reading: Reading) -> list[Line]:
        """Return the lines that call a routine whose dummies have changed."""
        sites = reading.body.sites
        return [site.stmt.line for site in sites if site.name in self._signatures]

    def other_files(self, old: Program, new: Program) -> list[Versions]:
        names = sorted(filter(str.isidentifier, self._exported | self._signatures))
        paths = [p for p in old.files_holding(names) if p not in self._edited] if names else []
        before = {file.path: file for file in old.readable(paths)}
        after: list[LoadedFile] = new.readable([path for path in before if new.has(path)])
        return [Versions(before[file.path], file, []) for file in after]


def _name(routine: Analyses) -> str:
    return routine.scope.key.rpartition("::")[2]


def _specification(scope: Scope) -> list[Stmt]:
    own = [] if scope.unit is None else scope.unit.declarations
    return own + [each for stmt in own for each in nested(stmt)]


def _contained(unit: d.Unit) -> set[str]:
    return {each.name.name for each in unit.contains}


def _imported(scope: Scope) -> set[str]:
    return {remote for origins in scope.imports.values() for _, remote in origins}


def _offers(module: Scope, name: str) -> bool:
    return (name in module.symbols or name in module.imports) and exports(module, name)


def _demands(scope: Scope) -> list[tuple[str, int]]:
    """Return the dummies, each with whether its actual must be definable."""
    names = [] if scope.header is None else [each.name for each in scope.header.dummies]
    return [(n, scope.symbols[n].attributes & sym.INTENT_OUT) for n in names if n in scope.symbols]
