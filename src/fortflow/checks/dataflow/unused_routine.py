"""An internal or private procedure cannot be called."""

from fortflow.checks.dataflow.evidence.usage import Usage, usages
from fortflow.checks.rule import Fixer, Hit, Inspection, Rule
from fortflow.edit.edits import Refused
from fortflow.source.lines import INACTIVE, VARIES

PAGE = """\
An internal procedure, or a private one of a module, is named only by itself and by others that are
unused.

```fortran
module shapes
  private
  public :: area
contains
  real function area(r)
    real, intent(in) :: r
    area = 3.14159 * r**2
  end function area
  real function girth(r)
    real, intent(in) :: r
    girth = 6.28318 * r
  end function girth
end module shapes
```

Public and external procedures are never reported, since code outside the sources may call them, nor
those with BIND(C) or an ENTRY. A place in a generic interface or a type's bindings counts as a use,
and so does the name in an inactive cpp branch, a macro or a directive.

The fix deletes the procedure, with the comments just above it and its entry in a PRIVATE list.
"""


def find(inspection: Inspection) -> None:
    for host in usages(inspection):
        for usage in _unreached(host) if host.inner and host.is_known else []:
            unit = usage.unit
            if unit.line.file == inspection.file.path:
                message = f"`{unit.name.name}` is never called"
                routine = usage.analyses
                inspection.report(routine, unit.line, unit.name.start, message, subject=routine)


def _unreached(host: Usage) -> list[Usage]:
    waiting: dict[str, Usage] = {}
    reached: list[Usage] = []
    for each in host.inner:
        unit, name = each.unit, each.unit.name.name
        stays = unit.binding or unit.entries or unit.line.flags & (INACTIVE | VARIES)
        if stays or name in host.own or host.is_exported(name):
            reached.append(each)
        else:
            waiting[name] = each
    for each in reached:
        if waiting:
            reached += [waiting.pop(name) for name in sorted(each.free() & waiting.keys())]
    return list(waiting.values())


def fix(fixer: Fixer, hits: list[Hit]) -> None:
    from fortflow.transforms.remove.planner import plan_removal

    plan = plan_removal(fixer.draft, [hit.subject for hit in hits])
    refusals = {(each.file, each.line): each for each in plan.refusals}
    going = []
    for hit in hits:
        refusal = refusals.get((hit.spot.file, hit.spot.line))
        if refusal is None:
            going.append(hit)
        else:
            with fixer.fixing(hit):
                raise Refused(refusal.code, refusal.reason)
    with fixer.fixing(*going) as removal:
        removal.edits += plan.edits


RULE = Rule(
    name="unused-routine",
    group="dataflow",
    summary="An internal or private procedure cannot be called.",
    page=PAGE,
    find=find,
    severity="tidy-up",
    fix=fix,
    local=True,
)
