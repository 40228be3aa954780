"""One call gets the same storage in two ways, and writes it through one."""

from fortflow.analysis.accesses.body import Access, Site
from fortflow.analysis.accesses.sites import covers, describe_dummy
from fortflow.analysis.faults.arguments import Overlap, overlaps
from fortflow.checks.dataflow.evidence.actuals import arguments_of, dummy_of
from fortflow.checks.dataflow.evidence.course import ALWAYS
from fortflow.checks.dataflow.evidence.handles import Handle, handle
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.dataflow.evidence.witnesses import Seek, Witnesses, trail
from fortflow.checks.rule import Hit, Inspection, Rule
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count
from fortflow.semantics.definability import has_vector_subscript
from fortflow.syntax import expressions as e

PAGE = """\
One variable is passed as two arguments of a call, or is passed to a routine that also uses it under
its own name, from a module or a host. The callee writes it in one way and uses it in the other.
Fortran forbids this, and compilers reorder the callee's loads and stores on that promise.

```fortran
subroutine double(x)
  real, intent(inout) :: x
  call add(x, x, x)
end subroutine double

subroutine add(a, b, total)
  real :: a, b, total
  total = a
  total = total + b
end subroutine add
```

Pass a copy, as in `call add((x), (x), x)`.

The overlap must be certain: the same subscripts, or a whole array and a part of it where the callee
takes the whole. It may lie behind one pointer, but two pointers are taken to differ. VALUE,
POINTER and TARGET dummies and elemental calls are allowed to overlap. A callee without a body is
not suspected, nor an argument that the call's constants leave unused.
"""

_MAY_OVERLAP = sym.POINTER | sym.TARGET | sym.VALUE | sym.VOLATILE


def find(inspection: Inspection) -> None:
    for unit in routines(inspection):
        pairs: dict[tuple[Site, str], list[tuple[Handle, Handle, bool]]] = {}
        for each in overlaps(unit.flow):
            site = each.writer.site
            assert site is not None
            same = _compare(unit.scope, site, each)
            if same is None:
                continue
            named = [access for access in (each.writer, each.user) if access.place is not None]
            access = max(named, key=lambda access: access.offset)
            key = (site, each.written.variable.name)
            if key not in pairs:
                how = "twice to" if len(named) == 2 else "to"
                also = "" if len(named) == 2 else " also uses it by name, and"
                message = f"`{access.name}` is passed {how} `{site.name}`, which{also} writes it"
                pairs[key] = []
                inspection.report(unit, site.stmt.line, access.offset, message, data=pairs[key])
            writer, user = (
                handle(unit, each.writer, each.written),
                handle(unit, each.user, each.used),
            )
            pairs[key].append((writer, user, same))


def _compare(scope: sym.Scope, site: Site, overlap: Overlap) -> bool | None:
    """Tell whether two actuals have the same subscripts; None if they may not overlap."""
    args = arguments_of(site)
    if args is None:
        return None
    one, other = (_subscripts(scope, site, args, each) for each in (overlap.writer, overlap.user))
    if one is None or other is None:
        return None
    if not one or not other:  # the callee names all of it
        return not any(one + other)
    pairs = list(zip(one, other, strict=False))
    return None if any(a and b and a != b for a, b in pairs) else all(a == b for a, b in pairs)


def _subscripts(
    scope: sym.Scope, site: Site, args: list[e.Expr], access: Access
) -> list[str] | None:
    """Return those of each part of `a(i)%b`, as text. One that spans all gives none."""
    if access.place is None:
        return []
    if access.symbol is not access.place.variable.data.symbol and not access.whole:
        return None  # an associate name for some part
    expr, text = args[site.arguments.index(access)], site.stmt.line.text
    if has_vector_subscript(scope, expr):
        return None
    parts = [""]
    while isinstance(expr, (e.Apply, e.Component, e.Coindexed)):
        if isinstance(expr, e.Component):
            parts.append("")
        elif not access.whole:
            parts[-1] += text[expr.base.end : expr.end].replace(" ", "").lower()
        expr = expr.base
    return parts[::-1]


def conclude(program: Program, hits: list[Hit], _: object) -> list[Hit]:
    witnesses = Witnesses(program, wary=True)
    return [hit for hit in hits if any(_is_real(program, witnesses, hit, *p) for p in hit.data)]


def _is_real(
    program: Program, witnesses: Witnesses, hit: Hit, writer: Handle, user: Handle, same: bool
) -> bool:
    if not witnesses.may_find(Seek.WRITE, hit, writer):
        return False
    unit, writing, written = witnesses.open(hit, writer)
    _, using, used = witnesses.open(hit, user)
    if not all(_is_exclusive(program, each, same) for each in (writing, using)):
        return False
    write = witnesses.find(Seek.WRITE, hit, unit, writing, written)
    use = write and witnesses.find(Seek.USE, hit, unit, using, used)
    # If each has a guard, no run need pass both.
    if write is None or use is None or ALWAYS not in (write.level, use.level):
        return False
    hit.notes = trail(write, "writes") + trail(use, "uses")
    return True


def _is_exclusive(program: Program, access: Access, same: bool) -> bool:
    """Tell whether the dummy must not overlap another, and certainly holds what is shared."""
    site, place = access.site, access.place
    assert site is not None
    if place is None:
        return same  # under its own name, the callee may use only other elements
    if place.symbol is not None and place.symbol.rank and element_count(place.symbol) == 0:
        return False
    index = site.arguments.index(access)
    for target in site.form.targets:
        for callee in program.definitions(target.key):
            dummy = dummy_of(callee, target, index)
            if dummy is None or dummy.attributes & _MAY_OVERLAP:
                return False
            if "elemental" in callee.body.unit.prefixes:
                return False
            traits = describe_dummy(dummy)
            spans = covers(traits, site.form.actuals[index], False)
            if not same and access.whole and not spans:
                return False
    return True


RULE = Rule(
    name="aliased-arguments",
    group="dataflow",
    summary="One call gets the same storage in two ways, and writes it through one.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
