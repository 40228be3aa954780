"""Whether loops can write an array in place while they read other parts of it.

Invariant: with the directions that are returned, each element is read before it is written.
"""

from fortflow.analysis.loops.statements import spelled
from fortflow.syntax.expressions import Range
from fortflow.transforms.reshape.elements import Elements, Operand, Section


def lead(reader: Elements, operand: Operand, writer: Elements, target: Section) -> list[int] | None:
    """Return by how much an operand is ahead of its target in each loop, if that is constant."""
    own, other, section = operand.own.use, operand.target.use, operand.section
    if own is None or other is None or own.place is not other.place:
        return None
    if own.access.symbol is not other.access.symbol or section.symbol is not target.symbol:
        return None
    kinds = _kinds(reader, section)
    if not operand.is_in_order or kinds != _kinds(writer, target) or "vector" in kinds:
        return None
    stmts = reader.routine.stmts
    names = spelled(stmts[reader.index], section.part), spelled(stmts[writer.index], target.part)
    if own.place.pointer is not None and names[0] != names[1]:
        return None  # two pointers of one array may be aimed anywhere
    found: list[int] = []
    for mine, theirs in zip(reader.runs(section.expr), writer.runs(target.expr), strict=True):
        gap, step = mine.start - theirs.start, theirs.step
        if gap.terms or not mine.step.equals(step) or (gap.constant and step.terms):
            return None
        found.append(gap.constant * (-1 if step.constant < 0 else 1))
    return found


def _kinds(elements: Elements, section: Section) -> list[str]:
    if section.subscripts is None:
        return ["range"] * section.symbol.rank
    return [
        "range" if isinstance(arg, Range) else "vector" if elements.rank(arg) else "scalar"
        for arg in section.subscripts
    ]


def backward(leads: list[list[int]], rank: int) -> set[int] | None:
    """Return the loops that must count down, or None if no directions will do."""
    found: set[int] = set()
    for dimension in reversed(range(rank)):  # the last is the outermost
        behind = {each[dimension] < 0 for each in leads if each[dimension]}
        if len(behind) > 1:
            return None
        found |= {dimension} if True in behind else set()
        leads = [each for each in leads if not each[dimension]]
    return found
