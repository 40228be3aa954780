"""Gives the dummies of one header more attributes.

Invariant: every configuration of the header gets each of them once.
"""

from itertools import combinations

from fortflow.edit.declarations import add_attribute, parted
from fortflow.edit.edits import DECLARATION
from fortflow.edit.name_lists import check_line
from fortflow.edit.patch import Patch
from fortflow.edit.rows import Row, code
from fortflow.edit.signatures.headers import Declared, Header
from fortflow.edit.spelling import Spelling
from fortflow.edit.writer import Writer
from fortflow.semantics.guards import guard_of
from fortflow.source.branches import cover, excludes
from fortflow.source.lines import VARIES
from fortflow.syntax.declarations import Declaration, Unit


def add_attributes(patch: Patch, header: Header, wanted: dict[int, str]) -> None:
    """`wanted` has an attribute for some positions. A statement that it all suits gets it."""
    unit, file, writer = header.unit, header.file, patch.draft.writer(header.file)
    by_statement: dict[Declaration | None, dict[str, str]] = {}  # by each name as it is spelt
    for position, attribute in wanted.items():
        name = unit.dummies[position]
        typed = [each for each in header.declarations.get(name.name, []) if each[0].type]
        places = [(stmt, stmt.line.text[each.name.start : each.name.end]) for stmt, each in typed]
        bare = [(None, unit.line.text[name.start : name.end])]
        for stmt, spelled in places if _are_alternatives(typed, unit) else bare:
            by_statement.setdefault(stmt, {})[spelled] = attribute
    for stmt, own in by_statement.items():
        first, *others = set(own.values())
        if stmt is None:
            additions = patch.draft.additions(file, unit)
            point = additions.needed(additions.points.top, "an attribute statement")
            additions.insert(point, DECLARATION, _statements(writer, own))
        elif not others and _is_all(unit, stmt, {name.lower() for name in own}):
            patch.change(file, stmt.line, add_attribute(stmt, writer.word(first)))
        elif stmt.type is not None and stmt.type.base == "class":
            check_line(file, stmt.line)  # gfortran 12 mixes up the INTENT statements of these
            added = {name.lower(): writer.word(attribute) for name, attribute in own.items()}
            rows = parted(Spelling(file.source, stmt.line), stmt, added)
            patch.whole += writer.replace(stmt.line, rows)
        else:
            patch.whole += writer.after(stmt.line, _statements(writer, own))


def _are_alternatives(typed: list[Declared], unit: Unit) -> bool:
    """Tell whether each configuration has just one of the declarations."""
    guards = [guard_of(stmt.line) for stmt, _ in typed]
    pairs = combinations(guards, 2)
    return cover(guards, unit.branch) and all(excludes(one, other) for one, other in pairs)


def _is_all(unit: Unit, stmt: Declaration, names: set[str]) -> bool:
    """Tell whether each reading of a statement declares just these names."""
    line = stmt.line
    others = unit.readings.get(line, [])
    if line.flags & VARIES and len(others) != len(line.others or [[]]):
        return False
    return all(
        isinstance(each, Declaration) and {x.name.name for x in each.entities} == names
        for each in [stmt, *others]
    )


def _statements(writer: Writer, attributes: dict[str, str]) -> list[Row]:
    groups: dict[str, list[str]] = {}
    for name, attribute in attributes.items():
        groups.setdefault(attribute, []).append(name)
    order = sorted(groups, key=len)  # IN, OUT, INOUT
    return [code(f"{writer.word(each)} :: {', '.join(groups[each])}") for each in order]
