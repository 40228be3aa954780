"""Executable statements.

Invariant: a body is a flat list that is well nested. Every `Opener` has one later `End`,
with only its own kind of `Arm` between them at that depth. So no walk recurses on nesting.
"""

from typing import final

from fortflow.source.lines import Line
from fortflow.syntax.expressions import Expr, Keyword, LoopControl, Name, TypeSpec


class Stmt:
    line: Line


@final
class Opaque(Stmt):
    """What could not be parsed. It may stand in a body or among declarations."""

    def __init__(self, line: Line, names: list[Name], labels: list[int], reason: str) -> None:
        self.line = line
        self.names = names  # every word in it that is no component name
        self.labels = labels  # every integer in it that could be a label
        self.reason = reason


@final
class MissingInclude(Stmt):
    """In the body if an executable statement came before it, and else among the declarations."""

    def __init__(self, line: Line) -> None:
        self.line = line


@final
class Clause:
    """A clause of a directive. The directive's own bracket is the clause with an empty name."""

    def __init__(self, start: int, end: int, name: str) -> None:
        self.start = start
        self.end = end
        self.name = name
        self.modifiers: list[str] = []  # its own words: `none`, `+`, `always`, `to`, `static`
        self.items: list[Expr] = []  # the variables, components and sections that it lists
        self.blocks: list[Name] = []  # the COMMON blocks that it lists
        self.values: list[Expr] = []  # what is computed, beside the subscripts of items
        self.mentions: list[Name] = []  # procedures, and all words of what is not understood
        self.iterators: list[str] = []  # names that mean nothing outside the clause
        self.variants: list[Directive] = []  # what a metadirective may become
        self.understood = True


@final
class Directive(Stmt):
    """An OpenMP, OpenACC or vendor line. It is in the body, unless it only declares.

    An unknown one has its first word for a name, and is associated with the next statement.
    """

    def __init__(self, line: Line, family: int) -> None:
        self.line = line
        self.family = family  # OPENMP, OPENACC or VENDOR, as in `Line.flags`
        self.sentinel = ""  # of a vendor: `dir$`, `gcc$`, `$cuf`, `ocl`
        self.constructs: list[str] = []  # `target`, `teams`; or only `target enter data`
        self.name = ""  # those with blanks between them, and without BEGIN or END
        self.is_end = False
        self.known = False
        self.association = 0  # a constant of `directive_table`
        self.clauses: list[Clause] = []

    def named(self, *names: str) -> list[Clause]:
        """Return the clauses with these names, those of a metadirective's variants included."""
        found: list[Clause] = []
        for clause in self.clauses:
            if clause.name in names:
                found.append(clause)
            for variant in clause.variants:
                found += [each for each in variant.clauses if each.name in names]
        return found

    def forms(self) -> "list[Directive]":
        """Return itself, and then what it may become if it is a metadirective."""
        return [self, *[variant for clause in self.clauses for variant in clause.variants]]


@final
class Assignment(Stmt):
    """Also a statement function, which only the symbols can tell from `a(i) = x`."""

    def __init__(self, line: Line, target: Expr, value: Expr) -> None:
        self.line = line
        self.target = target
        self.value = value


@final
class PointerAssignment(Stmt):
    def __init__(self, line: Line, target: Expr, value: Expr) -> None:
        self.line = line
        self.target = target  # an `Apply` where it gives bounds
        self.value = value


@final
class Call(Stmt):
    def __init__(self, line: Line, callee: Expr, args: list[Expr]) -> None:
        self.line = line
        self.callee = callee  # a `Name` or a `Component`
        self.args = args


@final
class Guarded(Stmt):
    """`if (condition) action`, or with `masked`, `where (condition) action`."""

    def __init__(self, line: Line, condition: Expr, action: Stmt, masked: bool) -> None:
        self.line = line
        self.condition = condition
        self.action = action  # on the same `Line`
        self.masked = masked


@final
class Jump(Stmt):
    """GO TO in all its forms, and the arithmetic IF.

    An assigned GO TO without a list has no labels. Only a computed one falls through.
    """

    def __init__(
        self, line: Line, labels: list[int], selector: Expr | None, falls_through: bool
    ) -> None:
        self.line = line
        self.labels = labels
        self.selector = selector
        self.falls_through = falls_through


@final
class AssignLabel(Stmt):
    def __init__(self, line: Line, label: int, variable: Name) -> None:
        self.line = line
        self.label = label
        self.variable = variable


@final
class Leave(Stmt):
    """EXIT or CYCLE. `construct` is empty where it names none."""

    def __init__(self, line: Line, cycles: bool, construct: str) -> None:
        self.line = line
        self.cycles = cycles
        self.construct = construct


@final
class Simple(Stmt):
    """A verb with a list.

    The verbs: `continue`, `format` (no arguments), `return`, `stop`, `error stop`, `pause`,
    `fail image`, `nullify`, `deallocate`, `sync all`, `sync images`, `sync memory`,
    `sync team`, `lock`, `unlock`, `event post`, `event wait`, `notify wait`, `form team`.
    Options such as STAT= and QUIET= are `Keyword` arguments. FORMAT is always in the body.
    """

    def __init__(self, line: Line, verb: str, args: list[Expr]) -> None:
        self.line = line
        self.verb = verb
        self.args = args


@final
class Allocate(Stmt):
    def __init__(
        self, line: Line, type: TypeSpec | None, objects: list[Expr], options: list[Keyword]
    ) -> None:
        self.line = line
        self.type = type
        self.objects = objects
        self.options = options


@final
class Io(Stmt):
    """An I/O statement. Every control has a name: the first is `unit` and the second `fmt`.

    The verbs: `read`, `write`, `print`, `open`, `close`, `inquire`, `rewind`, `backspace`,
    `endfile`, `flush`, `wait`. A namelist group given without NML= is named `fmt` too.
    """

    def __init__(self, line: Line, verb: str, controls: list[Keyword], items: list[Expr]) -> None:
        self.line = line
        self.verb = verb
        self.controls = controls
        self.items = items


@final
class Entry(Stmt):
    def __init__(self, line: Line, name: Name, dummies: list[Name], result: Name | None) -> None:
        self.line = line
        self.name = name
        self.dummies = dummies  # `*` is a name too
        self.result = result
        self.binding = ""  # as in `Unit`
        self.bind: list[Expr] = []


@final
class ConcurrentHeader:
    """The bracket of FORALL and DO CONCURRENT, and the locality that follows it."""

    def __init__(self, type: TypeSpec | None, controls: list[LoopControl], mask: Expr | None):
        self.type = type
        self.controls = controls
        self.mask = mask
        self.locality: list[tuple[str, Name]] = []  # `local`, `local_init`, `shared`, `reduce`


@final
class ForallStatement(Stmt):
    def __init__(self, line: Line, header: ConcurrentHeader, action: Stmt) -> None:
        self.line = line
        self.header = header
        self.action = action


class Opener(Stmt):
    """The first statement of a construct."""

    name: str  # the construct's name, or empty


@final
class If(Opener):
    """IF ... THEN, or with `masked`, a WHERE construct."""

    def __init__(self, line: Line, name: str, condition: Expr, masked: bool) -> None:
        self.line = line
        self.name = name
        self.condition = condition
        self.masked = masked


@final
class Do(Opener):
    """A counted loop, a DO WHILE, or with neither part, an endless loop."""

    def __init__(
        self, line: Line, name: str, control: LoopControl | None, condition: Expr | None
    ) -> None:
        self.line = line
        self.name = name
        self.control = control
        self.condition = condition


@final
class Concurrent(Opener):
    """DO CONCURRENT, or a FORALL construct."""

    def __init__(self, line: Line, name: str, header: ConcurrentHeader, forall: bool) -> None:
        self.line = line
        self.name = name
        self.header = header
        self.forall = forall


@final
class Select(Opener):
    """`what` is `case`, `type` or `rank`. `alias` is the `a` of `a => selector`."""

    def __init__(self, line: Line, name: str, what: str, alias: Name | None, selector: Expr):
        self.line = line
        self.name = name
        self.what = what
        self.alias = alias
        self.selector = selector


@final
class Associate(Opener):
    def __init__(self, line: Line, name: str, pairs: list[tuple[Name, Expr]]) -> None:
        self.line = line
        self.name = name
        self.pairs = pairs


@final
class Block(Opener):
    def __init__(self, line: Line, name: str) -> None:
        self.line = line
        self.name = name
        self.declarations: list[Stmt] = []


@final
class ImageConstruct(Opener):
    """`critical` or `change team`. A coarray association `a[*] => b` is the `Keyword` a=b."""

    def __init__(self, line: Line, name: str, verb: str, args: list[Expr]) -> None:
        self.line = line
        self.name = name
        self.verb = verb
        self.args = args


@final
class Arm(Stmt):
    """ELSE IF, ELSE, ELSEWHERE, CASE, a type guard or a rank case.

    `values` holds the condition or mask, the CASE values, or the rank. An arm with no
    values and no type is the default one. TYPE IS gives the base `type` (or an intrinsic
    type) and CLASS IS gives `class`.
    """

    def __init__(
        self, line: Line, values: list[Expr], type: TypeSpec | None, construct: str
    ) -> None:
        self.line = line
        self.values = values
        self.type = type
        self.construct = construct  # the name that it repeats, if any


@final
class End(Stmt):
    """The end of the innermost construct.

    A labelled DO that ends on another statement gets an `implied` one after it, on the same
    `Line`. The label then belongs to that statement and not to this one.
    """

    def __init__(self, line: Line, args: list[Expr], implied: bool) -> None:
        self.line = line
        self.args = args  # of END TEAM
        self.implied = implied
