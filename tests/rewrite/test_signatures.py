"""A changed signature reaches all that declares or calls a procedure, or is refused."""

import pytest

from checks.compile_time.hazard_projects import BUILDS, check_fixed, output, project_of

PUT = "subroutine put(n)\ninteger n\nn = 1\nend subroutine\n"
INTERFACE = "interface\nsubroutine put(n)\ninteger n\nend subroutine\nend interface\n"
BOUND = PUT.replace("(n)", "(n) bind(c, name='Store')")
CALL = "call put(k)\nprint *, k\n"


def module(specification, *procedures):
    return f"module m\n{specification}\ncontains\n{PUT}{''.join(procedures)}end module\n"


# Each has the number of headers that get the intent.
FOLLOWED = {
    "interface": (2, PUT + INTERFACE + CALL),
    "interface in a block": (2, f"{PUT}block\n{INTERFACE}{CALL}end block\n"),
    "other name for a label": (
        2,
        BOUND.replace("put", "own") + INTERFACE.replace("(n)", "(n) bind(c, name='Store')") + CALL,
    ),
    "separate": (
        2,
        f"module m\n{INTERFACE.replace('subroutine put', 'module subroutine put')}end module\n"
        f"submodule (m) s\ncontains\nmodule {PUT}end submodule\nuse m\n{CALL}",
    ),
    "generic": (
        1,
        module("interface any\nmodule procedure put\nend interface")
        + "use m, only: set => any\ncall set(n=k)\nprint *, k\n",
    ),
    "hidden by a rename": (
        1,
        module("integer :: other = 3") + "use m, set => put, put => other\ncall set(k)\n"
        "print *, k, put\n",
    ),
    "hidden in a block": (1, module("") + f"use m\n{CALL}block\nreal put\nput = 2\nend block\n"),
    "class that sizes another": (
        1,
        "module m\ntype t\ninteger :: n = 2\nend type\ncontains\nsubroutine put(a, b, n)\n"
        "class(t) :: a, b(a%n)\ninteger n\nb(1)%n = 3\nn = a%n\nend subroutine\nend module\n"
        "use m\ntype(t) a, b(2)\ncall put(a, b, k)\nprint *, b, k\n",
    ),
    "interface of a dummy": (
        1,
        f"{PUT}subroutine run(put)\n{INTERFACE}{CALL}end subroutine\n{CALL}",
    ),
}
TIED = {
    "actual": module("") + "use m, only: set => put\ncall run(set)\n",
    "actual in a block": f"{PUT}block\n{INTERFACE}call run(put)\nend block\n",
    "imported in a block": module("") + "block\nuse m\ncall run(put)\nend block\n",
    "pointer": module("procedure(), pointer :: p => put"),
    "model": module("procedure(put), pointer :: p"),
    "model in an interface": module("")
    + "interface\nsubroutine run(p)\nuse m\nprocedure(put) p\nend subroutine\nend interface\n",
    "imported by an interface": module("")
    + "interface\nsubroutine run(p)\nuse m, only: put\nprocedure(put) p\nend\nend interface\n",
    "modelled": f"{PUT}abstract {INTERFACE.replace('put', 'model')}procedure(model) put\n{CALL}",
    "modelled by label": BOUND
    + f"abstract {INTERFACE.replace('put(n)', 'model(n) bind(c)')}"
    + "procedure(model), bind(c, name='Store') :: other\ncall other(k)\n",
    "binding": module("type t\ncontains\nprocedure, nopass :: set => put\nend type"),
    "variant": module(
        "", "subroutine base(n)\n!$omp declare variant(put) match(construct={parallel})\nend\n"
    ),
    "inactive": module("") + "use m\n#ifdef OTHER\ncall run(put)\n#endif\n",
    "entry": PUT.replace("n = 1", "entry other(n)\nn = 1"),
    "other body": PUT + INTERFACE + CALL,
}


@pytest.mark.parametrize("case", FOLLOWED)
def test_an_attribute_reaches_every_header(case, gfortran, tmp_path):
    count, text = FOLLOWED[case]
    project, path = project_of(tmp_path, {"a.F90": text + "end\n"}), tmp_path / "a.F90"
    expected = output(gfortran, [path], BUILDS[0])
    fixed = project.fix(select=["missing-intent"])
    fixed.write()
    assert not fixed.refusals and path.read_text().count("intent(out) :: n") == count
    assert output(gfortran, [path], BUILDS[1]) == expected


@pytest.mark.parametrize("case", TIED)
def test_a_tied_procedure_is_left_alone(case, tmp_path):
    files = {"a.F90": TIED[case] + "end\n"} | ({"b.f90": PUT} if case == "other body" else {})
    fixed = project_of(tmp_path, files).fix(select=["missing-intent"])
    assert {each.code for each in fixed.refusals} == {"intent-must-match"}
    assert not fixed.diff()


def test_a_kind_that_only_the_build_defines(tmp_path):
    inner = "subroutine s(x)\nreal(WP) :: x\nprint *, x\nend subroutine\n"
    text = f"implicit none\nreal(WP) :: a = 1\ncall s(a)\ncontains\n{inner}end\n"
    fixed = project_of(tmp_path, {"a.F90": text}).fix(select=["missing-intent"])
    assert not fixed.refusals and "+real(WP), intent(in) :: x" in fixed.diff()


BOX = "module boxes\ntype, bind(c) :: box\ninteger v(30)\nend type\nend module\n"
NEXT = """\
type(box) function next(x, n) bind(c, name='Next')
  use boxes
  type(box), value :: x
  integer, value :: n
  x%v = x%v + n
  next = x
end function
"""
USER = """\
program p
  use boxes
  type(box) :: a
  a%v = 1
  block
    interface
      function after(given, step) result(r) bind(c, name='Next')
        import box
        type(box) :: given, r
        value :: given
        integer, value :: step
      end function
    end interface
    a = after(step=2, given=after(a, 1))
    if (a%v(1) > 0) a = after(a, step=4)
  end block
  block
    integer :: after(2)
    after(1) = 5
    print *, a%v(1), after(1)
  end block
end program
"""


def test_a_list_changes_in_an_interface_with_names_of_its_own(gfortran, tmp_path):
    check_fixed(gfortran, tmp_path, {"a.f90": BOX + NEXT, "b.f90": USER})


def test_a_result_that_a_namelist_prints_keeps_its_name(tmp_path):
    text = BOX + NEXT.replace("  x%v =", "  namelist /g/ next\n  x%v =") + USER
    project = project_of(tmp_path, {"a.f90": text})
    fixed = project.fix(select=["large-c-result"], size_threshold=20, unsafe=True)
    assert {each.code for each in fixed.refusals} == {"fix-procedure"}
