"""Units lay out one COMMON block in ways that do not agree."""

from collections import Counter

from fortflow.checks.dataflow.evidence.blocks import (
    Declared,
    declared_in,
    difference,
    statements_of,
)
from fortflow.checks.rule import Hit, Inspection, Note, Rule
from fortflow.project.program import Program

PAGE = """\
A unit declares a COMMON block otherwise than most do: with another type at some byte, with two
like members swapped, or, for a named block, with another size. Each then takes the other's values
for something else. The note shows a declaration of the majority, or in a tie the first.

```fortran
subroutine start()
  integer :: steps
  real :: dt
  common /clock/ steps, dt
  steps = 10
  dt = 0.5
end subroutine start

subroutine show()
  integer :: steps
  real :: dt
  common /clock/ dt, steps
  print *, steps, dt
end subroutine show
```

Other names for the same storage are in order, and so are an array for several scalars, two reals
for a complex number, and any length of blank COMMON. So are other types in a scratch block, where
the units share no name and each sets what it reads. A block is compared only as far as its first
member whose type or size is not known, or depends on cpp.
"""


def find(inspection: Inspection) -> list[Declared]:
    file = inspection.file
    declared = file.shared(declared_in)
    by_unit = {(each.unit, each.block): each for each in declared}
    for unit in file.units if declared else []:
        for block, (line, offset) in statements_of(unit).items():
            own = by_unit[unit.scope.key, block]
            inspection.report(unit, line, offset, f"COMMON `/{block}/`", data=own)
    return declared


def conclude(program: Program, hits: list[Hit], facts: dict[str, list[Declared]]) -> list[Hit]:
    if not hits:
        return []
    declared = [each for fact in facts.values() for each in fact]
    for file in program.readable(program.among(_context(program), ["common", "include"])):
        declared += file.shared(declared_in)
    usual, standing = _usual(declared), []
    for hit in hits:
        hit.rests_on_callers = True  # any file may declare it
        other = usual[hit.data.block]
        if fault := hit.data.layout != other.layout and difference(hit.data, other):
            hit.message += f" {fault}"
            hit.notes = [Note(other.spot, f"`{other.unit}` declares it so")]
            standing.append(hit)
    return standing


def _context(program: Program) -> list[str]:
    """Return the files that are read, and not checked."""
    places = [place for name in program.routine_names() for place in program.find(name)]
    places += [place for name in program.module_names() for place in program.find_module(name)]
    return sorted({path for path, _ in places} - set(program.files))


def _usual(declared: list[Declared]) -> dict[str, Declared]:
    """Return one with each block's most frequent layout, and the inputs of all that have it."""
    counts = Counter((each.block, each.layout) for each in declared)
    best: dict[str, Declared] = {}
    inputs: dict[str, set[str]] = {}
    for each in sorted(declared, key=lambda each: -counts[each.block, each.layout]):
        if best.setdefault(each.block, each).layout == each.layout:
            inputs.setdefault(each.block, set()).update(each.inputs)
    return {block: each._replace(inputs=frozenset(inputs[block])) for block, each in best.items()}


RULE = Rule(
    name="common-mismatch",
    group="dataflow",
    summary="Units lay out one COMMON block in ways that do not agree.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
