"""Where cpp chooses a callee or a type, nothing is concluded from the one that is active."""

import pytest

import fortflow
from marked_findings import project_of

WRITER = "subroutine {}(n)\ninteger, intent(inout) :: n\nn = n + 1\nend subroutine\n"
READER = "subroutine {}(n)\ninteger, intent(in) :: n\nk = n\nend subroutine\n"
MODULES = "".join(
    f"module {name}\ncontains\n{body.format('d')}end module\n"
    for name, body in [("writing", WRITER), ("reading", READER)]
)
USER = """\
subroutine user(n, a)
use m
integer :: n, i
real, intent(out) :: a(9)
call d(n)
do i = 1, 9
  call d(n)
  a(i) = i
end do
end subroutine
"""


def either(one, other):
    return f"#ifdef A\n{one}\n#else\n{other}\n#endif\n"


SPECIFICS = "contains\n" + WRITER.format("w") + READER.format("r")
CHOSEN = {
    "whole modules": either("use writing", "use reading"),
    "lists": either("use writing, only: &\n  & d", "use reading, only: d"),
    "a module or a list": either("use writing", "use reading, only: d"),
    "a rename": either("use reading, only: d => other", "use reading, only: d"),
    "a module or an external": "#ifndef B\nuse reading\n#endif\n",
    "an include": either('#include "absent.h"', "use reading"),
    "specifics": f"interface d\n{either('procedure w', 'procedure r')}end interface\n{SPECIFICS}",
    "bodies": "contains\n" + either("PURE " + WRITER.format("D"), READER.format("d")),
    "included bodies": "contains\n" + either('#include "absent.h"', '#include "reader.h"'),
}
SETTLED = {
    "no branch": "use reading\n",
    "one source": either("use reading, only: d, other", "use reading, only: d"),
    "another module": "use reading\n#ifdef A\nuse mpi\n#endif\n",
    "an inactive caller": "use reading\n#ifdef A\ncontains\n"
    "real(kind=8) function f()\nuse writing, only: d\ncall d(k)\nend function\n#endif\n",
}


def project_with(folder, module, user=USER):
    (folder / "reader.h").write_text(READER.format("d"))
    (folder / "modules.f90").write_text(MODULES)
    (folder / "m.F90").write_text(f"module m\n{module}end module\n")
    (folder / "user.f90").write_text(user)
    return project_of(*[folder / name for name in ("modules.f90", "m.F90", "user.f90")])


def conclusions(project):
    """Tell which of a check, an inline, a copy and a directive rely on what `d` does."""
    findings = project.check(select="missing-intent")
    call = project.routine("user").calls()[0]
    changes = [fortflow.inline(call), fortflow.localize(call)]
    changes.append(fortflow.parallelize(project.routine("user").loops, "omp", small=True))
    return [any("`n`" in each.message for each in findings), *map(bool, changes)]


@pytest.mark.parametrize("module", CHOSEN.values(), ids=list(CHOSEN))
def test_a_callee_that_cpp_chooses(module, tmp_path):
    assert conclusions(project_with(tmp_path, module)) == [False] * 4


def test_a_callee_that_the_caller_itself_chooses(tmp_path):
    user = USER.replace("use m\n", CHOSEN["lists"])
    assert conclusions(project_with(tmp_path, "", user)) == [False] * 4


@pytest.mark.parametrize("module", SETTLED.values(), ids=list(SETTLED))
def test_a_callee_beside_branches_that_leave_it_alone(module, tmp_path):
    assert conclusions(project_with(tmp_path, module)) == [True] * 4


@pytest.mark.parametrize(
    ("module", "intent"), [(SETTLED["no branch"], "in"), (CHOSEN["lists"], "inout")]
)
def test_an_outlined_call_may_write_what_it_gets(module, intent, tmp_path):
    project = project_with(tmp_path, module)
    change = fortflow.outline(project.region(tmp_path / "user.f90", 5, 5), "part")
    assert f"integer, intent({intent}) :: n" in change.diff()


@pytest.mark.parametrize(("label", "count"), [("CHOSEN", 0), ("LABEL", 1), ('"halt"', 1)])
def test_a_binding_label_from_a_macro(label, count, tmp_path):
    interface = f"interface\nsubroutine d() bind(c, name={label})\nend subroutine\nend interface"
    halt = "contains\nsubroutine halt() bind(c)\nstop\nend subroutine\n"
    chosen = either('#define CHOSEN "other"', '#define CHOSEN "halt"')
    module = f'{chosen}#define LABEL "halt"\n{interface}\n{halt}'
    project = project_with(tmp_path, module, "use m\ncall d()\nprint *, 1\nend\n")
    assert len(project.check(select="unreachable")) == count


def test_a_main_program_without_a_header(tmp_path):
    path = tmp_path / "main.F90"
    path.write_text(MODULES + either("use writing", "use reading") + "call d(k)\nend\n")
    change = fortflow.inline(project_of(path).routine("main").calls())
    assert [each.code for each in change.refusals] == ["edit-varies"]


TYPE_USER = """\
subroutine user(x)
use m
type(holder) :: x, idle
x%part%v(1) = 2
end subroutine
"""
MACRO = either("#define KEPT allocatable", "#define KEPT pointer")


@pytest.mark.parametrize(
    ("members", "count"),
    [
        ("integer, pointer :: v(:)\n", 2),
        (either("integer, allocatable :: v(:)", "integer, pointer :: v(:)"), 0),
        ("integer, pointer :: v(:)\n#ifdef A\nreal :: more\n#endif\n", 2),
        ("integer, pointer :: v(:)\n#ifdef A\ntype(handle) :: more\n#endif\n", 1),
        ("integer, KEPT :: v(:)\n", 0),
        ("integer :: v(2)\ncontains\n#ifdef A\nfinal :: f\n#endif\n", 0),
    ],
)
def test_a_type_that_cpp_changes(members, count, tmp_path):
    types = f"{MACRO}type t\n{members}end type\ntype holder\ntype(t) :: part\nend type\n"
    project = project_with(tmp_path, types, TYPE_USER)
    assert len(project.check(select=["missing-intent", "unused-variable"])) == count


def test_a_binding_that_cpp_chooses(tmp_path):
    bindings = either("procedure, nopass :: d => w", "procedure, nopass :: d => r")
    user = "subroutine user(n)\nuse m\ntype(t) :: x\ncall x%d(n)\nend subroutine\n"
    project = project_with(tmp_path, f"type t\ncontains\n{bindings}end type\n{SPECIFICS}", user)
    assert project.check(select="missing-intent") == []
    change = fortflow.inline(project.routine("user").calls())
    assert [each.code for each in change.refusals] == ["inline-cpp"]


@pytest.mark.parametrize(("module", "count"), [("", 1), ("#ifdef A\nreal :: v\n#endif\n", 0)])
def test_a_whole_module_may_supply_a_name_in_another_configuration(module, count, tmp_path):
    project = project_with(tmp_path, module, "use m\nprint *, v\nend\n")
    assert len(project.check(select="unused-import")) == count
