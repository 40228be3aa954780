"""What the fixes of one round share, and the edits of one fix.

Invariant: a file has one writer and a unit one `Caller`, so no name is handed out twice.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import count
from typing import Any, Final

from fortflow.checks.compile_time.suspects import Suspects
from fortflow.checks.rule import Fixer, Hit
from fortflow.edit.branches import declaring_words
from fortflow.edit.caller import MAX_NAME, Caller
from fortflow.edit.edits import Edit, Refused
from fortflow.edit.implicit import introduce
from fortflow.edit.inactive import WORD
from fortflow.edit.name_lists import without
from fortflow.edit.occurrences import FileNames
from fortflow.edit.rows import Row
from fortflow.edit.spelling import Replacement
from fortflow.edit.writer import Writer
from fortflow.project.errors import InputError
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.callees import resolve_operator
from fortflow.semantics.derived import HAS_ASSIGNMENT, HAS_FINALISER, HAS_UNKNOWN, type_traits
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find
from fortflow.semantics.matching import Operand
from fortflow.semantics.symbols import Scope, Symbol, Type
from fortflow.source.lines import Line
from fortflow.syntax.declarations import Declaration, Entity
from fortflow.syntax.expressions import Expr, Name
from fortflow.syntax.walk import names_in, present

_OPENMP: Final = re.compile(r"(?im)^[ \t]*[!c*]\$omp")


class Workshop:
    def __init__(self, program: Program, limit: int) -> None:
        self.program = program
        self.limit = limit
        self.writer = cache(Writer)
        self.names = cache(FileNames)
        self.suspects = cache(Suspects)
        self.words = cache(_words)
        self.caller = cache(lambda unit: Caller(program, unit, self.writer(unit.file)))
        self.declaring: set[tuple[Caller, str]] = set()  # what the fixes so far declare
        self._varying = cache(self._varying_names)
        self._global_names: set[str] = set()

    @cached_property
    def _files(self) -> tuple[list[LoadedFile], list[str]]:
        loaded, unreadable = [], []
        for path in self.program.all_files():
            try:
                loaded.append(self.program.load(path))
            except InputError:
                unreadable.append(path)
        return loaded, unreadable

    @property
    def files(self) -> list[LoadedFile]:
        """All that can be read, those that are only context too."""
        return self._files[0]

    @property
    def unreadable(self) -> list[str]:
        return self._files[1]

    @cached_property
    def has_openmp(self) -> bool:
        sheets = [each for file in self.files for each in file.source.files.values()]
        return any(_OPENMP.search(each.text) for each in sheets)

    def global_name(self, wanted: str) -> str:
        """Return a name that no file holds, and reserve it."""
        name = unused(
            wanted,
            lambda name: (
                name not in self._global_names
                and not any(name in self.words(file) for file in self.files)
            ),
        )
        self._global_names.add(name.lower())
        return name

    def _varying_names(self, path: str) -> set[str]:
        """Return the names that a file may declare otherwise in another cpp configuration."""
        if not self.program.has(path):
            return set()
        file = self.program.load(path)
        names = declaring_words("\n".join(each.text for each in file.source.inactive).lower())
        if file.parsed.input.build.defines or any(
            "#" in f.text for f in file.source.files.values()
        ):
            for unit in file.units:
                for stmt in unit.scope.unit.declarations if unit.scope.unit else []:
                    if isinstance(stmt, Declaration) and stmt.line.has_macro():
                        names.update(entity.name.name for entity in stmt.entities)
        return names

    def is_settled(self, symbol: Symbol) -> bool:
        """Tell whether every cpp configuration declares it alike."""
        return symbol.name not in self._varying(symbol.scope.file)

    def check_settled(self, parts: Iterable[Expr], scope: Scope) -> None:
        """Refuse unless these constants have one value in every cpp configuration."""
        pending = [(name.name, scope) for name in names_in(list(parts))]
        seen: set[Symbol] = set()
        while pending:
            name, user = pending.pop()
            symbol = find(user, name)
            if symbol is None or symbol in seen or symbol.kind not in (sym.CONSTANT, sym.VARIABLE):
                continue
            if not self.is_settled(symbol) or (
                user is not scope and name in self._varying(user.file)
            ):
                reason = f"the fix would write down what follows from `{name}`, which cpp may vary"
                raise Refused("fix-cpp", reason)
            seen.add(symbol)
            value = symbol.initial if symbol.kind == sym.CONSTANT else None
            own = [*(symbol.shape or []), *present([value, symbol.length])]
            own += present([symbol.spec.length]) if symbol.spec else []
            pending += [(each.name, symbol.scope) for each in names_in(own)]


def _words(file: LoadedFile) -> set[str]:
    texts = [each.text for each in file.source.files.values()]
    texts += [line.text for line in file.tree.lines]  # a name may be split over two lines
    return set(WORD.findall("\n".join(texts).lower()))


def unused(wanted: str, is_free: Callable[[str], bool]) -> str:
    """Return the first free name like this one."""
    suffixes = (f"_{number}" if number else "" for number in count())
    names = (wanted[: MAX_NAME - len(suffix)] + suffix for suffix in suffixes)
    return next(name for name in names if is_free(name.lower()) and not intrinsic(name.lower()))


def named(pattern: str, name: str) -> str:
    """Return a name made from another, in its case."""
    return pattern.format(name).upper() if name.isupper() else pattern.format(name)


def builtin(writer: Writer, scope: Scope, name: str) -> str:
    """Return the name of an intrinsic for new code to call."""
    symbol = find(scope, name)
    if symbol is not None and symbol is not PERHAPS and not symbol.attributes & sym.INTRINSIC:
        reason = f"the fix needs the intrinsic {name.upper()}, which `{name}` hides; rename that"
        raise Refused("fix-hidden-intrinsic", reason)
    return writer.word(name)


def check_plain_copy(scope: Scope, type: Type, *, assigns: bool = True) -> None:
    """Refuse a type for which a new copy would run the user's code."""
    runs = type_traits(type) & (HAS_FINALISER | HAS_UNKNOWN | HAS_ASSIGNMENT * assigns)
    if not runs and assigns and type.derived is not None:
        operands = [Operand(type, 0), Operand(type, 0)]
        runs = bool(resolve_operator(scope, "assignment(=)", operands).callees)
    if runs:
        reason = "its type may have a finaliser or a defined assignment, which a copy would run"
        raise Refused("fix-defined-copy", reason)


class Patch:
    """Gathers the changes to each statement, since two edits of one line would overlap."""

    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self._changes: dict[tuple[LoadedFile, Line], list[Replacement]] = {}
        self._removed: dict[tuple[LoadedFile, Declaration], list[Name]] = {}
        self._implicit: dict[tuple[Caller, str], list[Row]] = {}  # declarations to add
        self.whole: list[Edit] = []

    def change(self, file: LoadedFile, line: Line, *replacements: Replacement) -> None:
        self._changes.setdefault((file, line), []).extend(replacements)

    def remove(self, file: LoadedFile, stmt: Declaration, entity: Entity) -> None:
        self._removed.setdefault((file, stmt), []).append(entity.name)

    def enclose(self, unit: Analyses, first: int, last: int) -> None:
        """Note that a new BLOCK holds these statements of a routine."""
        caller = self._shop.caller(unit)
        stmts = caller.unit.body[first : last + 1]
        symbols = [each.symbol for stmt in stmts for each in caller.accesses.get(stmt, [])]
        declarations, undeclarable = introduce(caller, symbols, first)
        if undeclarable:
            reason = "an implicitly typed variable would first appear in a BLOCK; declare it"
            raise Refused("fix-implicit", reason)
        self._implicit.update({(caller, name): rows for name, rows in declarations.items()})

    def edits(self) -> list[Edit]:
        """Return none if the fix must wait for a declaration that an earlier one adds."""
        edits, shop = list(self.whole), self._shop
        if not shop.declaring.isdisjoint(self._implicit):
            return []
        for (caller, _), rows in self._implicit.items():
            indent = caller.spelling(caller.first_statement).indent
            point = caller.declaration_point or 0
            edits += caller.writer.after_line(caller.file, point, rows, indent)
        for (file, stmt), names in self._removed.items():
            cuts = without(stmt, names)
            if cuts is None:
                edits += self._shop.writer(file).replace(stmt.line, [])
            else:
                self.change(file, stmt.line, *cuts)
        for (file, line), replacements in self._changes.items():
            edits += self._shop.writer(file).change(line, sorted(replacements))
        shop.declaring.update(self._implicit)
        return edits


def cure_each(fixer: Fixer, hits: list[Hit], cure: Callable[[Workshop, Patch, Any], str]) -> None:
    """Plan one fix for each subject. `cure` returns why it is unsafe, if it is."""
    shop = Workshop(fixer.program, fixer.size_threshold)
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        groups.setdefault(hit.data or id(hit.subject), []).append(hit)
    for group in groups.values():
        with fixer.fixing(*group) as fix:
            patch = Patch(shop)
            fix.unsafe = cure(shop, patch, group[0].subject)
            fix.edits = patch.edits()


def outermost(analyses: Analyses) -> Analyses:
    """Return the outermost routine that a routine lies in."""
    while analyses.host is not None and analyses.host.scope.kind == sym.ROUTINE_SCOPE:
        analyses = analyses.host
    return analyses
