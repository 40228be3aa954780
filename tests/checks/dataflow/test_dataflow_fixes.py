"""Fixed programs compile, print the same, keep their comments, and need no second fix."""

import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from marked_findings import project_of

PROGRAMS = Path(__file__).with_name("programs")
SELECT = ["dataflow"]


def fixed_copy(path, folder, select=SELECT, **options):
    """Return the text after the fixes, and the codes of the refusals by line."""
    copy = folder / path.name
    copy.write_bytes(path.read_bytes())
    fixed = project_of(copy, **options).fix(select=select)
    fixed.write()
    assert not project_of(copy, **options).fix(select=select).diff()
    return copy.read_bytes().decode(), [each.code for each in fixed.refusals]


def fixed_text(text, folder, select=SELECT, name="case.F90"):
    (folder / "old").mkdir(exist_ok=True)
    (folder / "old" / name).write_text(dedent(text).lstrip("\n"))
    return fixed_copy(folder / "old" / name, folder, select)


def printed(gfortran, path, folder, flags):
    subprocess.run([gfortran, "-w", *flags, path, "-o", "run"], cwd=folder, check=True)
    return subprocess.run(["./run"], cwd=folder, check=True, capture_output=True).stdout


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("tidy.F90", ["-O0"]),
        ("tidy.F90", ["-O2", "-DTRACE"]),
        ("old.f", ["-O2"]),
        ("branches.F90", ["-O2"]),
        ("branches.F90", ["-O2", "-DOTHER"]),
    ],
)
def test_fixed_programs_print_the_same(name, flags, gfortran, tmp_path):
    fixed_copy(PROGRAMS / name, tmp_path)
    before = printed(gfortran, PROGRAMS / name, tmp_path, flags)
    assert printed(gfortran, tmp_path / name, tmp_path, flags) == before


def test_free_form_keeps_its_comments_and_gets_each_intent(tmp_path):
    text, refusals = fixed_copy(PROGRAMS / "tidy.F90", tmp_path)
    comments = re.findall("!.*", (PROGRAMS / "tidy.F90").read_text())
    assert re.findall("!.*", text) == [each for each in comments if each != "! Nothing calls this."]
    assert not re.search(r"forgotten|spare|idle|int8|c_int|unused|error_unit", text)
    lines = [line.partition("!")[0].strip() for line in text.splitlines()]
    for wanted in [
        "real(real64), intent(in) :: factor",
        "intent(out) :: old",
        "intent(inout) :: x",
        "integer, intent(in) :: n",
        "real, dimension(:), intent(inout) :: a",  # what it does not fill keeps its value
        "real, allocatable, intent(inout) :: w(:)",  # OUT would lose its bounds
        "real, pointer, intent(in) :: p",
        "real, intent(inout) :: b",  # a caller passes one variable twice
        "intent(out) :: to",
        "integer :: trace",
    ]:
        assert wanted in lines
    assert refusals == ["intent-actual-not-definable", "intent-must-match", "intent-must-match"]


def test_a_fix_reaches_every_branch(tmp_path):
    text, refusals = fixed_copy(PROGRAMS / "branches.F90", tmp_path)
    for wanted in [
        "  use branch_kinds, only: dp\n",
        "    real, intent(in) :: x\n    real, intent(out) :: y\n#else\n",
        "    intent(in) :: x\n    intent(out) :: y\n#endif\n",
        "    integer :: i\n#endif\n    intent(out) :: j\n",
        "    real, intent(in) :: a(LENGTH)\n",
        "subroutine there(n)\n    integer, intent(inout) :: n\n",
        "subroutine halves(n)\n    integer, intent(inout) :: n\n",
        "    class(box), intent(in) :: a\n    class(box), intent(inout) :: b\n",
    ]:
        assert wanted in text
    assert "spare" not in text
    assert refusals == ["intent-actual-not-definable"]


def test_a_caller_in_an_inactive_branch_may_pass_a_variable(tmp_path):
    text = "subroutine put(n)\ninteger n\nn = 1\nend\n#ifdef OTHER\ncall put(k)\n#endif\nend\n"
    assert fixed_text(text, tmp_path) == (text.replace("r n", "r, intent(out) :: n"), [])


def test_an_interface_may_serve_another_body(tmp_path):
    body = "subroutine put(n)\ninteger n\n{}\nend\n"
    text = f"#ifdef OTHER\n{body.format('n = 1')}#else\n{body.format('print *, n')}#endif\n"
    text += f"module m\ninterface\n{body.format('')}end interface\nend\n"
    assert fixed_text(text, tmp_path) == (text, ["intent-must-match"])


def test_a_kind_that_only_flang_expands_is_in_use(tmp_path):
    text = "#define WP real64\nuse iso_fortran_env, only: real64\nprint *, 1.0_WP\nend\n"
    assert fixed_text(text, tmp_path) == (text, [])


def test_fixed_form_keeps_its_case_and_line_ends(tmp_path):
    (tmp_path / "old").mkdir()
    source = tmp_path / "old" / "old.f"
    source.write_bytes((PROGRAMS / "old.f").read_bytes().replace(b"\n", b"\r\n"))
    text, refusals = fixed_copy(source, tmp_path)
    lines = text.split("\r\n")
    assert lines[3:8] == [
        "      CHARACTER*4, INTENT(IN) :: NAME",
        "      INTEGER            N, INFO",
        "      INTENT(IN) :: N",
        "      INTENT(OUT) :: INFO",
        "      DOUBLE PRECISION, INTENT(IN) :: ALPHA",
    ]
    assert "      INTEGER            I" in lines
    assert lines[lines.index("      IMPLICIT INTEGER (I-K)") + 1] == "      INTENT(INOUT) :: I, J"
    assert not refusals


@pytest.mark.parametrize(
    "call",
    [
        "call put(limit)",
        "call put(given)",
        "call put(guarded)",
        "do i = 1, 2; call put(i); end do",
        "associate (sum => i + 1); call put(sum); end associate",
        "do i = 1, 2; call inner; end do\ncontains\nsubroutine inner\ncall put(i)\nend subroutine",
        "\n#define ACTUAL k\ncall put(ACTUAL)",
        "\n#ifdef OTHER\ninteger, parameter :: k = 1\n#endif\ncall put(k)",
        "\n#ifdef OTHER\ncall put(1)\n#endif\n",
    ],
)
def test_an_output_needs_variables_from_every_caller(call, tmp_path):
    text = """
        module state
          integer, protected :: guarded
          integer, parameter :: limit = 1
          logical :: wanted
        contains
          subroutine put(n)
            integer :: n
            if (wanted) n = 1
          end subroutine put
        end module state
        subroutine caller(given)
          use state
          integer, intent(in) :: given
          CALL
        end subroutine caller
        """
    text, refusals = fixed_text(dedent(text).replace("CALL", call), tmp_path, ["missing-intent"])
    assert "    integer :: n\n" in text
    assert refusals == ["intent-actual-not-definable"]


def test_an_output_does_not_get_the_variable_of_an_implied_do(tmp_path):
    text = "function f(n)\nif (n < 0) n = 1\nf = n\nend\nprint *, (f(i), i = 1, 2)\nend\n"
    assert fixed_text(text, tmp_path, ["missing-intent"]) == (text, ["intent-actual-not-definable"])


def test_an_import_leaves_a_block(tmp_path):
    text = "block\nuse iso_fortran_env, only: int8, int16\nprint *, int8\nend block\nend\n"
    assert fixed_text(text, tmp_path) == (text.replace(", int16", ""), [])


@pytest.mark.parametrize(
    "mention", ["data level /4/", "public :: level", "volatile :: level", "namelist /knobs/ level"]
)
def test_a_module_is_in_use_through_a_variable_that_it_only_mentions(mention, tmp_path):
    text = f"module dials\n{mention}\nend module\nuse dials\nprint *, level\nend\n"
    assert fixed_text(text, tmp_path, ["unused-import"]) == (text, [])


def test_an_input_is_not_passed_to_a_declared_output(tmp_path):
    text = """
        module m
        contains
          subroutine show(n)
            integer, intent(inout) :: n
            print *, n
          end subroutine show
          subroutine relay(k)
            integer :: k
            call show(k)
          end subroutine relay
        end module m
        """
    assert fixed_text(text, tmp_path) == (dedent(text).lstrip("\n"), ["intent-callee-writes"])


def test_an_interface_that_has_an_intent_decides(tmp_path):
    text = """
        subroutine put(n, k)
          integer :: n
          integer :: k
          n = 1
          k = 1
        end subroutine put
        module m
          interface
            subroutine put(n, k)
              integer, intent(inout) :: n
              integer, intent(in) :: k
            end subroutine put
          end interface
        end module m
        """
    text, refusals = fixed_text(text, tmp_path)
    assert text.splitlines()[1:3] == ["  integer, intent(inout) :: n", "  integer :: k"]
    assert refusals == ["intent-must-match"]


def test_a_list_that_cpp_cuts_is_left_alone(tmp_path):
    text = """
        subroutine s()
          integer :: idle &
        #ifdef OTHER
            , other &
        #endif
            ;
        end subroutine s
        """
    assert fixed_text(text, tmp_path) == (dedent(text).lstrip("\n"), ["edit-conditional-part"])
