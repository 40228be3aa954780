"""The constructs and the OpenMP and OpenACC regions that each statement of a body lies in."""

from __future__ import annotations

from fortflow.source.lines import OPENACC
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Name

_LOOPS = ("do", "simd", "loop", "distribute")
_REGIONS = (
    *("parallel", "task", "target", "teams", "workshare", "kernels", "serial", "sections"),
    *("single", "critical", "master", "masked", "scope", "atomic", *_LOOPS),
)
_STANDALONE = ("targetupdate", "targetenter", "targetexit", "targetdata", "taskwait", "taskyield")
_WORDS = {*_REGIONS, "end", "taskloop", "taskgroup", "data", "update", "enter", "exit", "capture"}
_KEYWORD_CLAUSES = {"default", "proc_bind", "critical", "order", "bind", "device_type"}
PRIVATISING = {"private", "firstprivate", "lastprivate", "reduction", "linear", "in_reduction"}


def directive_name(stmt: s.Directive) -> str:
    """Return the directive's leading words run together, such as `paralleldo`."""
    words = [stmt.clauses[0][0]] if stmt.clauses else []
    for word, names in stmt.clauses[1:]:
        if word not in _WORDS or (names and word != "critical"):
            break
        words.append(word)
    return "".join(words)


def directive_names(stmt: s.Directive) -> list[Name]:
    """Return the words of a directive that may be variables, and not modifiers."""
    text = stmt.line.text
    found: list[Name] = []
    for clause, names in stmt.clauses:
        for index, name in enumerate([] if clause in _KEYWORD_CLAUSES else names):
            before, after = text[: name.start].rstrip(), text[name.end :].lstrip()
            leading = index == 0 and before.endswith("(") and clause == "schedule"
            modifier = after.startswith(":") and before.count("(") - before.count(")") == 1
            if not leading and not modifier and not before.endswith("."):
                found.append(name)
    return found


class Nest:
    """One construct or region, linked to the one round it."""

    def __init__(self, opener: s.Opener | s.Directive, outer: Nest | None) -> None:
        self.opener = opener
        self.outer = outer
        self.name = directive_name(opener) if isinstance(opener, s.Directive) else ""
        self.end: s.Stmt | None = None
        self.arms: list[s.Arm] = []
        self._listed: dict[tuple[str, ...], list[str]] = {}
        self.regions: tuple[Nest, ...] = () if outer is None else outer.regions
        self.masked: bool = outer is not None and outer.masked  # only assignments may stand in it
        self.concurrent: bool = outer is not None and outer.concurrent
        if isinstance(opener, s.Directive):
            self.regions += (self,)
            self.masked |= "workshare" in self.name or self.name.startswith("atomic")
        elif isinstance(opener, s.Concurrent):
            self.masked |= opener.forall
            self.concurrent = True
        elif isinstance(opener, s.If):
            self.masked |= opener.masked

    @property
    def is_device(self) -> bool:
        return self.opener.line.flags & OPENACC != 0 or self.name.startswith("target")

    @property
    def takes_loop(self) -> bool:
        return self.name.endswith(_LOOPS)

    @property
    def clause_words(self) -> set[str]:
        return {word for word, _ in getattr(self.opener, "clauses", [])}

    def clause(self, *words: str) -> list[str]:
        """Return the names in the region's clauses of these kinds."""
        clauses = self.opener.clauses if isinstance(self.opener, s.Directive) else []
        if words not in self._listed:
            listed = [name.name for word, names in clauses if word in words for name in names]
            self._listed[words] = listed
        return self._listed[words]


def enclosing(nest: Nest | None) -> list[Nest]:
    """Return a nest and all those round it, from the inside out."""
    found = []
    while nest is not None:
        found.append(nest)
        nest = nest.outer
    return found


def counter_of(stmt: s.Stmt) -> str:
    """Return the variable of a counted DO, and nothing for other statements."""
    return stmt.control.variable.name if isinstance(stmt, s.Do) and stmt.control else ""


def active_counters(nest: Nest | None) -> list[str]:
    """Return the variables that the loops round a statement count with, which it may not write."""
    return [name for each in enclosing(nest) if (name := counter_of(each.opener))]


def nests(body: list[s.Stmt]) -> tuple[list[Nest | None], dict[s.Stmt, Nest]]:
    """Return what each statement lies in, and the construct of each opener and arm."""
    inside: list[Nest | None] = []
    constructs: dict[s.Stmt, Nest] = {}
    nest: Nest | None = None
    for stmt in body:
        inside.append(nest)
        if isinstance(stmt, s.Opener):
            nest = constructs[stmt] = Nest(stmt, nest)
        elif isinstance(stmt, (s.Arm, s.End)):
            while nest is not None and nest.name:  # a region that was never closed
                nest = nest.outer
            if nest is not None and isinstance(stmt, s.Arm):
                nest.arms.append(stmt)
                constructs[stmt] = nest
            elif nest is not None:
                nest.end, nest = stmt, nest.outer
                while nest is not None and nest.takes_loop:
                    nest = nest.outer
        elif isinstance(stmt, s.Directive):
            nest = _after_directive(stmt, nest)
        elif nest is not None and nest.name.startswith("atomic") and "capture" not in nest.name:
            nest = nest.outer
    return inside, constructs


def _after_directive(stmt: s.Directive, nest: Nest | None) -> Nest | None:
    name = directive_name(stmt)
    if name.startswith("end"):
        closes = nest is not None and nest.name and nest.name.startswith(name[3:])
        return nest.outer if nest is not None and closes else nest
    if name.startswith(_REGIONS) and not name.startswith(_STANDALONE):
        return Nest(stmt, nest)
    return nest
