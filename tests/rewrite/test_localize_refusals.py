"""What cannot be copied is refused, and nothing changes."""

import pytest
from localize_programs import Sources

import fortflow


def in_module(declarations: str, body: str, more: str = "") -> str:
    return f"module lib\n{declarations}\ncontains\nsubroutine f()\n{body}\nend\n{more}\nend module"


USER = "module user\ncontains\nsubroutine go()\n{}\nend subroutine\nend module"
IMPORTED = "use lib, only: f\ncall f()"
PRIVATE_TYPE = "type t\nprivate\ninteger k\nend type\ntype(t) v"
BY_KIND = """
    #ifdef A
    integer, parameter :: wp = 4
    #else
    integer, parameter :: wp = 8
    #endif
    interface g
    module procedure g4, g8
    end interface
"""

CASES = [
    ("localize-private-name", in_module("integer, private :: k", "k = 1"), IMPORTED),
    ("localize-private-name", in_module("integer, protected :: k", "k = 1"), IMPORTED),
    ("localize-private-name", in_module("type, private :: t\nend type", "type(t) v"), IMPORTED),
    ("localize-private-name", in_module(PRIVATE_TYPE, "v%k = 1"), IMPORTED),
    ("localize-state", in_module("", "integer :: k = 0\nk = k + 1"), IMPORTED),
    ("localize-state", in_module("", "save\nk = k + 1"), IMPORTED),
    ("localize-state", in_module("", "block\ninteger :: k = 0\nk = k + 1\nend block"), IMPORTED),
    ("localize-state", in_module("", "data k /0/\nequivalence (j, k)\nj = j + 1"), IMPORTED),
    ("localize-state", in_module("", "data k /0/\n#ifdef A\nk = 1\n#endif"), IMPORTED),
    ("localize-state", in_module("", "#ifdef A\nsave\n#endif\nk = 1"), IMPORTED),
    (
        "localize-state",
        in_module("private g", "call g()", "subroutine g()\ndata k /0/\nk = k + 1\nend"),
        IMPORTED,
    ),
    ("localize-missing-declaration", in_module("use absent", "k = 1"), IMPORTED),
    ("localize-cpp", "#define N 2\n" + in_module("", "print *, N"), IMPORTED),
    (
        "localize-cpp",
        in_module("private n\n#ifndef A\ninteger, parameter :: n = 1\n#endif", "print *, n"),
        IMPORTED,
    ),
    (
        "localize-cpp",
        in_module("", ""),
        "#ifdef A\nuse other, only: f\n#else\nuse lib, only: f\n#endif\ncall f()",
    ),
    (
        "localize-unresolved",
        in_module(BY_KIND, "", "subroutine g4(x)\nend\nsubroutine g8(x)\nreal(8) x\nend"),
        "use lib, only: g, wp\nreal(wp) y\ncall g(y)",
    ),
    ("localize-cpp", in_module("integer k", "#ifdef A\nreal k\n#endif\nk = 1"), IMPORTED),
    ("localize-cpp", in_module("integer k", "#ifndef A\nreal k\n#endif\nk = 1"), IMPORTED),
    ("localize-cycle", "module top\nuse user\nend\nsubroutine f()\nuse top\nend", "call f()"),
    ("localize-unsupported", "subroutine f()\nentry g()\nend", "call f()"),
    ("localize-opaque", "subroutine f()\ninclude 'absent.h'\nend", "call f()"),
    ("localize-no-body", "subroutine g()\nend", "call f()"),
    ("localize-unresolved", "subroutine f()\nend", "procedure(), pointer :: f\ncall f()"),
    ("localize-arguments", "subroutine f(x)\nend", "call f(1)"),
    ("localize-arguments", "subroutine f(x)\nend", "call f()"),
    ("localize-arguments", "subroutine f(x)\nreal x(1)\nend", "call f(y)"),
    ("localize-arguments", "subroutine f(x)\nend", "real y(2)\ncall f(y)"),
    ("localize-arguments", "subroutine f(x)\nreal x(3)\nend", "real y(2)\ncall f(y)"),
    ("localize-arguments", "subroutine f(x)\nintent(inout) x\nend", "call f(1.0)"),
    ("localize-arguments", "subroutine f(k)\nintent(out) k\nend", "do i = 1, 2\ncall f(i)\nend do"),
    (
        "localize-arguments",
        "subroutine f(k)\ninteger, intent(out) :: k(1)\nend",
        "integer j(2)\ncall f(j([2]))",
    ),
    ("localize-arguments", "subroutine f(s)\ncharacter(5) s\nend", "call f('four')"),
    ("localize-arguments", "subroutine f(s)\ncharacter(5) s\nend", "character(9) t\ncall f(t(6:))"),
    (
        "localize-arguments",
        "subroutine f(s)\ncharacter(5) s(3)\nend",
        "character(3) t(5)\ncall f(t(2))",
    ),
    (
        "localize-arguments",
        "character(5) function f()\nf = 'a'\nend",
        "character(3) f\nprint *, f()",
    ),
    (
        "localize-arguments",
        "character(*) function f()\nf = 'a'\nend",
        "character(3) f\nprint *, f()",
    ),
    ("localize-arguments", "real(8) function f()\nf = 1\nend", "x = f()"),
    (
        "localize-call-form",
        in_module("type t\ncontains\nprocedure, nopass :: f\nend type", ""),
        "use lib, only: t\ntype(t) v\ncall v%f()",
    ),
]


@pytest.mark.parametrize(("code", "library", "caller"), CASES)
def test_refusal(tmp_path, code, library, caller):
    project = Sources(tmp_path, [library, USER.format(caller)], suffix=".F90").project()
    change = fortflow.localize(project.routine("go").calls())
    assert [refusal.code for refusal in change.refusals] == [code]
    assert change.refusals[0].location.file.endswith("file1.F90")
    assert not change


def test_cpp_lines_need_a_file_that_is_preprocessed(tmp_path):
    library = in_module("", "#ifdef A\nprint *, 1\n#endif")
    project = Sources(tmp_path, [library, USER.format(IMPORTED)]).project()
    assert [each.code for each in fortflow.localize(project.calls()).refusals] == ["edit-needs-cpp"]


@pytest.mark.parametrize("actual", ["t", "t(1)", "'fifteen letters'", "u(2:)", "u(k:k + 14)"])
def test_a_string_that_is_long_enough_is_no_fault(tmp_path, actual):
    caller = USER.format(f"character t(5)*3, u*16\ncall f({actual})")
    project = Sources(tmp_path, ["subroutine f(s)\ncharacter(5) s(3)\nend", caller]).project()
    change = fortflow.localize(project.calls())
    assert change and not change.refusals
