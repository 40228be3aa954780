"""Integers in terms of what a routine gets on entry, as plain data that outlives its analyses.

Invariant: a term that `Exporter` makes of a form has, in each call, the value that `Call` gives it.
"""

from typing import Final, final

from fortflow.analysis.accesses import places
from fortflow.analysis.accesses.places import Variable
from fortflow.analysis.loops import forms
from fortflow.analysis.loops.forms import Atom, Form
from fortflow.analysis.loops.versions import Versions

MAX_LEAVES: Final = 64  # in one term
OPERATIONS: Final = {
    forms.PRODUCT: "product",
    forms.QUOTIENT: "quotient",
    forms.MINIMUM: "min",
    forms.MAXIMUM: "max",
}


@final
class Leaf:
    """An operation, or a `Meaning` of a place in the dummy at `position` or else in `root`."""

    def __init__(self, kind: str, operands: list["Term"]) -> None:
        self.kind = kind
        self.operands = operands
        self.position = -1
        self.root = ""
        self.path = ""
        self.index = 0

    def key(self) -> str:
        operands = ",".join([each.key() for each in self.operands])
        return f"{self.kind} {self.position}{self.root}{self.path} {self.index}({operands})"


@final
class Term:
    """A constant plus multiples of leaves."""

    def __init__(self, constant: int, parts: list[tuple[int, Leaf]]) -> None:
        self.constant = constant
        self.parts = parts

    def key(self) -> str:
        parts = "".join([f"+{factor}*{leaf.key()}" for factor, leaf in self.parts])
        return f"{self.constant}{parts}"


@final
class Exporter:
    """`positions` has those of the routine's dummies."""

    def __init__(self, versions: Versions, positions: dict[Variable, int]) -> None:
        self.meanings = versions.meanings
        self.positions = positions
        self.room = 0

    def term(self, form: Form | None) -> Term | None:
        self.room = MAX_LEAVES
        return None if form is None else self.sum(form)

    def sum(self, form: Form) -> Term | None:
        parts: list[tuple[int, Leaf]] = []
        for atom, factor in form.terms.items():
            self.room -= 1
            leaf = self.leaf(atom) if self.room > 0 else None
            if leaf is None:
                return None
            parts.append((factor, leaf))
        return Term(form.constant, parts)

    def leaf(self, atom: Atom) -> Leaf | None:
        if atom.kind in OPERATIONS:
            given = [forms.form_of(each) for each in atom.factors] or atom.operands
            terms = [self.sum(each) for each in given]
            operands = [each for each in terms if each is not None]
            return Leaf(OPERATIONS[atom.kind], operands) if len(operands) == len(terms) else None
        meaning = self.meanings.get(atom)
        if meaning is None:
            return None
        variable = meaning.place.variable
        leaf = Leaf(meaning.kind, [])
        leaf.path, leaf.index = meaning.place.path[len(variable.data.path) :], meaning.index
        if variable in self.positions:
            leaf.position = self.positions[variable]
        elif variable.traits & places.SUMMARISED and variable.extent is None:
            leaf.root, leaf.path = variable.root(), meaning.place.path
        else:
            return None
        return leaf
