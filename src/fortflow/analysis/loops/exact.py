"""Decides with integer sets whether two iterations can touch one element.

Invariant: the set that is built holds every such pair of iterations. What is not affine is
left free, so an empty set is a proof.
"""

from typing import Final, final

from fortflow.analysis.loops import conditions, forms
from fortflow.analysis.loops.boxes import Span
from fortflow.analysis.loops.conditions import Test
from fortflow.analysis.loops.forms import Atom, Form

MAX_UNKNOWNS: Final = 40
MAX_OPERATIONS: Final = 200_000
MAX_REMEMBERED: Final = 10_000
RELATIONS: Final = {
    conditions.NOT_NEGATIVE: ">=",
    conditions.IS_ZERO: "=",
    conditions.NOT_ZERO: "!=",
}
ANSWERS: Final[dict[str, bool]] = {}


@final
class System:
    """Constraints on two iterations, sides 0 and 1, of the loop at a depth."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.names: dict[tuple[Atom, int], str] = {}
        self.unknowns: list[str] = []
        self.pending: list[tuple[Atom, int]] = []
        self.constraints: list[str] = []

    def unknown(self) -> str:
        self.unknowns.append(f"x{len(self.unknowns)}")
        return self.unknowns[-1]

    def name(self, atom: Atom, side: int) -> str:
        key = (atom, side if atom.level >= self.depth else 0)
        if key not in self.names:
            self.names[key] = self.unknown()
            self.pending.append(key)
        return self.names[key]

    def text(self, form: Form, side: int) -> str:
        terms = [f" + {factor}*{self.name(atom, side)}" for atom, factor in form.terms.items()]
        return f"({form.constant}{''.join(terms)})".replace("+ -", "- ")

    def condition(self, test: Test, side: int) -> str:
        if test.form is not None:
            return f"{self.text(test.form, side)} {RELATIONS[test.kind]} 0"
        joint = " and " if test.kind == conditions.ALL else " or "
        return f"({joint.join([self.condition(part, side) for part in test.parts])})"

    def meet(self, one: Span, other: Span) -> None:
        """Require that a span of side 0 and one of side 1 overlap."""
        mine, theirs = one.point(), other.point()
        if mine is not None and theirs is not None:
            if mine.level() >= self.depth or not mine.equals(theirs):
                self.constraints.append(f"{self.text(mine, 0)} = {self.text(theirs, 1)}")
            return
        for side, low, high in ((0, one.low, other.high), (1, other.low, one.high)):
            if low is not None and high is not None:
                self.constraints.append(f"{self.text(low, side)} <= {self.text(high, 1 - side)}")

    def define(self, atom: Atom, side: int) -> None:
        name, kind, add = self.names[atom, side], atom.kind, self.constraints
        add += [f"{name} >= {self.text(low, side)}" for low in atom.lows]
        add += [f"{name} <= {self.text(high, side)}" for high in atom.highs]
        operands = [self.text(each, side) for each in atom.operands]
        if kind == forms.COUNTER:
            step = atom.operands[1] if operands else forms.ONE
            if not step.terms and abs(step.constant) > 1:
                add.append(f"{name} = {operands[0]} + {abs(step.constant)}*{self.unknown()}")
        elif kind == forms.MINIMUM or kind == forms.MAXIMUM:
            add.append(f"({' or '.join([f'{name} = {each}' for each in operands])})")
        elif operands:
            divisor = atom.operands[1].constant
            is_quotient = kind == forms.QUOTIENT
            quotient = name if is_quotient else self.unknown()
            rest = self.unknown() if is_quotient else name
            add.append(f"{operands[0]} = {divisor}*{quotient} + {rest}")
            if kind != forms.MODULO:  # Fortran divides toward zero
                up = f"{operands[0]} >= 0 and 0 <= {rest} < {divisor}"
                add.append(f"(({up}) or ({operands[0]} < 0 and -{divisor} < {rest} <= 0))")

    def is_empty(self) -> bool:
        while self.pending and len(self.unknowns) <= MAX_UNKNOWNS:
            atom, side = self.pending.pop()
            self.define(atom, side)
        text = f"{{ [{', '.join(self.unknowns)}] : {' and '.join(self.constraints)} }}"
        if text not in ANSWERS:
            if len(ANSWERS) >= MAX_REMEMBERED:
                ANSWERS.clear()
            ANSWERS[text] = has_no_point(text)
        return ANSWERS[text]


def has_no_point(text: str) -> bool:
    import islpy  # it takes as long to import as a large file does to analyse

    context = islpy.Context()
    context.set_max_operations(MAX_OPERATIONS)
    try:
        return bool(islpy.Set(text, context).is_empty())
    except islpy.Error:  # it gave up
        return False


def never_meet(
    counter: Atom, pairs: list[tuple[Span, Span]], tests: list[Test], others: list[Test]
) -> bool:
    """Tell whether no two iterations make each pair overlap. Each side has its own tests."""
    system = System(counter.level)
    system.constraints.append(f"{system.name(counter, 0)} != {system.name(counter, 1)}")
    for one, other in pairs:
        system.meet(one, other)
    system.constraints += [system.condition(test, 0) for test in tests]
    system.constraints += [system.condition(test, 1) for test in others]
    return system.is_empty()
