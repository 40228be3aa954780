"""A call of an external routine does not fit its definition."""

from fortflow.analysis.accesses import modes
from fortflow.analysis.faults.arguments import has_bodies
from fortflow.analysis.faults.given import is_given_code
from fortflow.checks.dataflow.evidence.facts import ByKey, Facts
from fortflow.checks.dataflow.evidence.interfaces import is_parsed, mismatch, passed_by, taken_in
from fortflow.checks.dataflow.evidence.passes import routines
from fortflow.checks.rule import Hit, Inspection, Note, Rule
from fortflow.project.program import Program

PAGE = """\
A call of an external routine disagrees with its definition: in the number of arguments, in the type
or kind of one, in whether it is an array, or in the type of the result. A compiler sees only one of
the two, or an interface block that may be out of date.

```fortran
subroutine heat(t)
  real, intent(inout) :: t
  call add(t, 20)
end subroutine heat

subroutine add(t, step)
  real, intent(inout) :: t
  real, intent(in) :: step
  t = t + step
end subroutine add
```

It also finds a constant for an INTENT(OUT) or INTENT(INOUT) dummy, an array of constant size that
is smaller than its dummy, and a call without an interface to a routine with an assumed-shape,
allocatable, pointer or VALUE dummy. An element or a string may stand for an array. Only the first
fault of a call is reported.

A routine without a body is not compared, nor one that uses none of its dummies or has a vendor's
directive among its declarations, such as IGNORE_TKR. If it has several definitions, the call must
fit none. Default kinds are taken to be the usual ones unless [the build](configuration.md) says
otherwise, and the message says when the finding rests on that.
"""


def find(inspection: Inspection) -> ByKey:
    for unit in routines(inspection):
        body = unit.body
        sites = [x for x in body.sites if x.form.targets and x.form.targets[0].key == x.name]
        scopes = dict(zip(body.unit.body, body.scopes, strict=True)) if sites else {}
        for site in sites if sites and is_parsed(unit) else []:
            form = site.form
            if (
                len(form.targets) > 1
                or form.traits & modes.VARIES
                or form.targets[0].traits & ~_PLAIN
            ):
                continue
            if is_given_code(site.stmt) and has_bodies(unit.flow, site):
                passed = passed_by(unit, site, scopes.get(site.stmt, unit.scope))
                if passed is not None:
                    inspection.report(
                        unit, site.stmt.line, site.offset, f"`{site.name}`", data=passed
                    )
    return inspection.file.shared(taken_in)


_PLAIN = modes.PURE | modes.FUNCTION


def conclude(program: Program, hits: list[Hit], facts: dict[str, ByKey]) -> list[Hit]:
    headers, standing = Facts(program, facts, taken_in), []
    for hit in hits:
        key = hit.data.key
        hit.rest_on([key])
        faults = [taken and mismatch(key, hit.data, taken) for taken in headers.of(key)]
        if faults and all(faults):
            hit.message = faults[0]
            hit.notes = [Note(headers.of(key)[0].spot, f"`{key}` is defined here")]
            standing.append(hit)
    return standing


RULE = Rule(
    name="argument-mismatch",
    group="dataflow",
    summary="A call of an external routine does not fit its definition.",
    page=PAGE,
    find=find,
    conclude=conclude,
)
