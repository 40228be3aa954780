"""Fixes that would change a program, or might, are refused, and their findings stay."""

import pytest
from hazard_projects import OPTIONS, built_with, project_of

TABLE = "[(i, i = 1, 30)]"
BOX = "type, bind(c) :: box; integer :: v(30); end type"
MAKE = "function make() bind(c); type(box) :: make; make%v = 1; end function"


def routine(*lines, head="subroutine s(k)"):
    return "\n".join([head, *lines, "end", ""])


def module(*lines):
    return routine(*lines, head="module m")


def either(other, given):
    return ["#ifdef X", other, "#else", given, "#endif"]


def calling(*lines):
    return module(BOX, "contains", MAKE) + routine("use m", "type(box) :: b", *lines)


REFUSED = [
    ("fix-type", routine("integer(1) i", "integer a(127)", "a = [(i, i = 1, 127)]")),
    ("fix-inexact", routine("real x(30)", "x = [(0.1*i, i = 1, 30)]")),
    ("fix-inexact", routine("real x(30)", "x = [(k*sin(real(i)), i = 1, 30)]")),
    ("fix-inexact", routine("real x(30)", f"x = {TABLE}/3.0")),
    ("fix-inexact", routine("real x(30)", "x = [(16777216 + i, i = 1, 30)]")),
    ("fix-inexact", routine("real x(30)", "x = [(real(i)*4097*4097, i = 1, 30)]")),
    ("fix-inexact", routine("integer :: a(30) = [(int(sqrt(1.0*i)), i = 1, 30)]")),
    ("fix-inexact", routine("real, parameter :: h = 1.0/3, x(30) = [(h*i, i = 1, 30)]")),
    ("fix-inexact", routine(f"real, parameter :: x(30) = {TABLE}", "print *, exp(x(2))")),
    ("fix-inexact", routine("type t; real r; end type", "type(t) :: a(30) = [(t(i/1d1), i=1,30)]")),
    ("fix-constant-expression", routine(f"integer, parameter :: a(30) = {TABLE}", "real x(a(2))")),
    (
        "fix-constant-expression",
        routine(f"integer, parameter :: a(30) = {TABLE}", "print *, real(k, a(8))"),
    ),
    (
        "fix-constant-expression",
        routine(
            f"integer, parameter :: a(30) = {TABLE}", "select case (k); case (a(1)); end select"
        ),
    ),
    (
        "fix-constant-expression",
        module(f"integer, parameter :: a(30) = {TABLE}")
        + routine("use m, b => a", "integer, parameter :: c = b(1)", head="program p"),
    ),
    (
        "fix-constant-expression",
        routine("type t; integer :: c = 1; end type", "type(t), save :: a(30)", "real x(size(a))"),
    ),
    (
        "fix-pure",
        routine(f"integer, parameter :: a(30) = {TABLE}", "j = sum(a)", head="pure subroutine s"),
    ),
    (
        "fix-pure",
        module(
            *("contains", "pure subroutine t(k, x)", "integer, intent(in) :: k, x(2)", "end"),
            *("pure subroutine s", f"integer, parameter :: a(30) = {TABLE}"),
            *("call t(1, x=a(3))", "end"),
        ),
    ),
    (
        "fix-unseen-use",
        module(f"integer, parameter :: a(30) = {TABLE}")
        + "interface\nfunction f()\nuse m\ncharacter(a(3)) f\nend\nend interface\nend\n",
    ),
    ("fix-directive", routine(f"integer :: a(30) = {TABLE}", "!$omp threadprivate(a)", "k = a(1)")),
    ("fix-device", routine("!$acc routine", f"integer :: a(30) = {TABLE}", "k = a(1)")),
    (
        "fix-region",
        routine(
            f"integer, parameter :: a(30) = {TABLE}",
            *("!$omp parallel default(none)", "print *, a", "!$omp end parallel"),
        ),
    ),
    ("fix-unseen-use", module(f"integer :: a(30) = {TABLE}")),
    ("fix-unseen-use", module(f"integer, bind(c) :: a(30) = {TABLE}") + "end\n"),
    ("fix-unseen-use", routine(f"integer :: a(30) = {TABLE}", "include 'missing.h'")),
    ("fix-unseen-use", module(f"integer :: a(30) = {TABLE}") + "#ifdef X\nend\n#endif\n"),
    ("fix-cpp", routine(f"integer :: a(30) = {TABLE}", "#ifdef X", "save", "#endif", "k = a(1)")),
    ("fix-cpp", routine("character a(30)", "data a(1) /'x'/", *either("data a(2) /'y'/", ""))),
    (
        "fix-cpp",
        routine("#define M 2", "integer :: a(30) = [(M*i, i = 1, 30)]", "#undef M", "k = a(1)"),
    ),
    (
        "fix-cpp",
        routine(*either("#define M 0.1", "#define M 2"), "real x(30)", "x = [(M*i, i = 1, 30)]"),
    ),
    ("fix-cpp", routine(*either("integer b(2)", "integer b"), "print *, [(b, i = 1, 30)]")),
    ("fix-cpp", routine(*either("real b", "integer b"), "print *, [(b + i, i = 1, 30)]")),
    (
        "fix-cpp",
        module(f"integer :: a(30) = {TABLE}")
        + routine(*either("", "use m"), *either("integer a(30)", ""), "k = a(1)")
        + "end\n",
    ),
    (
        "fix-inexact",
        routine(
            *either("real, parameter :: h = 0.1", "real, parameter :: h = 0.5"),
            *("real x(30)", "x = [(h*i, i = 1, 30)]"),
        ),
    ),
    (
        "fix-inexact",
        routine(
            *either("integer, parameter :: m = 1234567", "integer, parameter :: m = 2"),
            *("real x(30)", "x = [(0.5*(m*i), i = 1, 30)]"),
        ),
    ),
    (
        "fix-inexact",
        routine(
            *("use ieee_arithmetic", "real x(30)", "call ieee_set_rounding_mode(ieee_down)"),
            "x = [(i - 3.0, i = 1, 30)]",
        ),
    ),
    (
        "fix-inexact",
        routine("real :: x(30) = [(i - 3.0, i = 1, 30)]", "print *, x")
        + "use ieee_arithmetic\ncall ieee_set_rounding_mode(ieee_down)\ncall s(1)\nend\n",
    ),
    (
        "fix-type",
        routine(
            *either("integer, parameter :: n = 127", "integer, parameter :: n = 30"),
            *("integer(1) i", "integer a(n)", "a = [(i, i = 1, n)]"),
        ),
    ),
    (
        "fix-constant-expression",
        routine(f"integer, parameter :: a(30) = {TABLE}", *either("real x(a(2))", "")),
    ),
    (
        "fix-device",
        module("!$omp declare target(s)", "contains", routine(f"k = sum({TABLE})")),
    ),
    ("fix-position", routine(f"call mpi_isend({TABLE}, 30, it, 0, 0, ic, k, ie)")),
    (
        "fix-unseen-use",
        "#ifndef ALSO\n#define ALSO(x)\n#endif\n"
        + module(f"integer :: a(30) = {TABLE}")
        + "use m\nprint *, 1 ALSO(a)\nend\n",
    ),
    ("fix-cpp", routine("#ifndef X", f"integer :: a(30) = {TABLE}", "#endif")),
    (
        "edit-no-place",
        routine(f"integer :: a(30) = {TABLE}", "#ifdef X", "real y", "y = 1", "#endif"),
    ),
    (
        "fix-cpp",
        routine(
            *("#ifdef X", "parameter (n = 40)", "#else", "parameter (n = 30)", "#endif"),
            *("common /c/ a(n)", "data a(n) /1.0/"),
            head="block data",
        ),
    ),
    ("fix-position", routine("integer a(30)", f"where (a > 0) a = {TABLE}")),
    (
        "fix-position",
        routine("integer a(30)", "!$omp workshare", f"a = {TABLE}", "!$omp end workshare"),
    ),
    (
        "fix-label",
        routine("integer a(30)", "do 1 j = 1, last()", "if (j > k) goto 1", f"1 a = {TABLE}"),
    ),
    ("fix-order", routine("integer a(30)", "a = next() + [(next(), i = 1, 30)]")),
    (
        "fix-defined-copy",
        module(
            *("type t; integer v(30); contains; final :: f; end type", "contains"),
            "subroutine f(x); type(t) x; call e((x)); end subroutine",
        ),
    ),
    ("fix-component", module("type t", f"integer :: a(30) = {TABLE}", "end type")),
    ("fix-implicit", routine("implicit real(8) (x)", f"x = sum({TABLE})")),
    ("fix-type", routine("character(4) a(30)", "data a(1) /4habcd/")),
    ("fix-type", routine("class(*), allocatable :: a(:)", f"a = {TABLE}")),
    ("fix-common", routine("common /c/ a(30)", "data a(1) /1.0/")),
    ("fix-common", routine(f"integer :: a(30) = {TABLE}", "common /c/ a", head="block data")),
    (
        "fix-scattered",
        routine("common /c/ a(2000)", "data a(1:2000:2) /1000*1.0/", head="block data"),
    ),
    ("fix-unseen-use", calling()),
    ("fix-unseen-use", calling("b = make()", "call register(make)")),
    ("fix-unseen-use", calling("b = make()", "procedure(make), pointer :: p")),
    ("fix-unseen-use", calling("b = make()", *either("call register(make)", ""))),
    ("fix-unseen-use", calling("interface any; procedure make; end interface", "b = make()")),
    ("fix-position", calling("print *, (make(), i = 1, k)")),
]


@pytest.mark.parametrize(("code", "text"), REFUSED, ids=[code for code, _ in REFUSED])
def test_refused(code, text, tmp_path):
    fixed = project_of(tmp_path, {"case.F90": text}).fix(unsafe=True, **OPTIONS)
    assert [each.code for each in fixed.refusals] == [code]
    assert not fixed.diff()
    assert len(fixed.check(**OPTIONS)) == 1


def test_an_old_standard_gets_no_block(tmp_path):
    text = routine("integer a(30)", "a = (/(i, i = 1, 30)/)")
    fixed = built_with(tmp_path, {"case.f90": text}, "-std=f95").fix(**OPTIONS)
    assert [each.code for each in fixed.refusals] == ["fix-standard"]


def test_a_caller_in_c_is_seen(tmp_path):
    files = {"case.f90": calling("b = make()"), "user.c": "struct box make(void);\n"}
    fixed = project_of(tmp_path, files).fix(unsafe=True, **OPTIONS)
    assert [each.code for each in fixed.refusals] == ["fix-unseen-use"]


@pytest.mark.parametrize(
    ("text", "is_safe"),
    [
        (routine("integer a(30)", f"a = {TABLE}"), True),
        (routine(f"integer :: a(30) = {TABLE}", head="program p"), True),
        (routine("common /c/ a(30)", "data a(1) /1.0/", head="block data"), True),
        (routine("type t; integer v(30); end type", "type(t) x", "call e((x))"), True),
        (routine(f"integer :: a(30) = {TABLE}"), False),
        (routine("character a(30)", "data a(1) /'x'/"), False),
        (routine("type t; integer :: c = 1; end type", "type(t), save :: a(30)"), False),
        (calling("b = make()"), False),
    ],
)
def test_grade(text, is_safe, tmp_path):
    project = project_of(tmp_path, {"case.f90": text})
    codes = [each.code for each in project.fix(**OPTIONS).refusals]
    assert codes == ([] if is_safe else ["fix-unsafe"])
    assert not project.fix(unsafe=True, **OPTIONS).check(**OPTIONS)
