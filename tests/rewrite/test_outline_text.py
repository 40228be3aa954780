"""What the outliner writes, what it refuses, and how much work it does."""

import re
import subprocess
from textwrap import dedent

import pytest

import fortflow
from counting import steps
from fortflow.api.changes import Planned, change_of
from fortflow.api.rewrites import place_of_job
from fortflow.transforms.outline.planner import Copy, Job, plan_outline


def load(tmp_path, text, name="a.f90"):
    path = tmp_path / name
    path.write_bytes(text.encode())
    return fortflow.Project(path, jobs=1, cache=False, config=False, trace=True), path


def outline(tmp_path, text, name="a.f90", new="part"):
    """Outline the lines that end in `!@`, and return the new text and the refusals."""
    marked = [n for n, line in enumerate(text.splitlines(), 1) if line.endswith("!@")]
    project, path = load(tmp_path, text.replace(" !@", ""), name)
    change = fortflow.outline(project.region(path, marked[0], marked[-1]), new)
    project.apply(change).write()
    return path.read_bytes().decode(), change.refusals


def in_module(declarations, body):
    lines = ["module m", "contains", "subroutine s(n)", *declarations, *body]
    return "\n".join([*lines, "end subroutine", "end module", ""])


PLAIN = """\
module m
  implicit none
contains
  subroutine step(n, u, total)
    integer, intent(in) :: n
    real, intent(inout) :: u(0:n)
    real, intent(out) :: total
    real, parameter :: half = 0.5
    real :: mean, scale
    integer :: i
    scale = 2
    total = 0 !@
    do i = 1, n
      ! Between neighbours.
      mean = half*(u(i - 1) + u(i))  ! exact
      if (mean < 0) return
      total = total + scale*mean
    end do !@
    u = u/total
  end subroutine step
end module m
"""
OUTLINED = """\
module m
  implicit none
  private :: part
contains
  subroutine step(n, u, total)
    integer, intent(in) :: n
    real, intent(inout) :: u(0:n)
    real, intent(out) :: total
    real, parameter :: half = 0.5
    real :: scale
    integer :: exit_status
    scale = 2
    call part(total, n, u, scale, exit_status)
    if (exit_status == 1) return
    u = u/total
  end subroutine step

  subroutine part(total, n, u, scale, exit_status)
    implicit none
    real, parameter :: half = 0.5
    real, intent(out) :: total
    integer, intent(in) :: n
    real, intent(in) :: scale
    integer, intent(out) :: exit_status
    real, intent(in) :: u(0:n)
    integer :: i
    real :: mean

    exit_status = 0
    total = 0
    do i = 1, n
      ! Between neighbours.
      mean = half*(u(i - 1) + u(i))  ! exact
      if (mean < 0) then
        exit_status = 1
        return
      end if
      total = total + scale*mean
    end do
  end subroutine part
end module m
"""


def test_a_region_becomes_a_module_procedure(tmp_path):
    assert outline(tmp_path, PLAIN) == (OUTLINED, [])


def test_line_ends_are_kept(tmp_path):
    assert outline(tmp_path, PLAIN.replace("\n", "\r\n")) == (OUTLINED.replace("\n", "\r\n"), [])


def test_fixed_form_without_a_module_gets_an_internal_procedure(tmp_path):
    old = """\
      SUBROUTINE S(N, X)
      DIMENSION X(*)
      DO 10 I = 1, N !@
         X(I) = 0
   10 CONTINUE !@
      END
"""
    new = """\
      SUBROUTINE S(N, X)
      DIMENSION X(*)
      CALL ZERO(N, X)
      CONTAINS

      SUBROUTINE ZERO(N, X)
      IMPLICIT NONE
      INTEGER, INTENT(IN) :: N
      REAL, INTENT(INOUT) :: X(*)
      INTEGER :: I

      DO 10 I = 1, N
         X(I) = 0
   10 CONTINUE
      END SUBROUTINE ZERO
      END
"""
    assert outline(tmp_path, old, "a.f", "ZERO") == (new, [])


def test_a_counter_that_is_read_after_its_loop_stays_private(tmp_path):
    body = ["!$omp parallel", "do j = 1, n !@", "end do !@", "print *, j", "!$omp end parallel"]
    text, _ = outline(tmp_path, in_module([], body))
    assert "!$omp parallel private(j)\n" in text


def test_the_status_is_declared_above_a_call_that_comes_first(tmp_path):
    text, _ = outline(tmp_path, in_module(["integer n"], ["if (n > 0) return !@", "n = 1"]))
    assert "integer n\ninteger :: exit_status\ncall part(n, exit_status)\n" in text


REFUSALS = {
    "outline-cuts-construct": ([], ["do i = 1, n !@", "end do"]),
    "outline-jump-in": ([], ["goto 1", "n = 1 !@", "1 n = 2 !@"]),
    "outline-statement": ([], ["assign 1 to k !@", "1 continue"]),
    "outline-cpp": ([], ["n = 1 !@", "#define A 1", "n = A !@"]),
    "outline-directive": ([], ["!$omp task !@", "n = 1", "!$omp end task !@"]),
    "outline-variable": (
        ["block", "type t", "integer i", "end type", "type(t) x"],
        ["x%i = n !@", "print *, x", "end block"],
    ),
    "edit-in-include": ([], ["n = 1 !@", "include 'leave.inc'", "n = 2 !@"]),
}


@pytest.mark.parametrize("code", REFUSALS)
def test_a_refusal_has_its_code_and_changes_nothing(code, tmp_path):
    (tmp_path / "leave.inc").write_text("if (n > 0) return\n")
    text = in_module(*REFUSALS[code])
    new, refusals = outline(tmp_path, text, "a.F90")
    assert ([each.code for each in refusals], new) == ([code], text.replace(" !@", ""))


@pytest.mark.parametrize("name", ["n", "s", "m", "sqrt", "two words", "x" * 64])
def test_a_name_must_be_free(name, tmp_path):
    _, refusals = outline(tmp_path, in_module([], ["n = 1 !@"]), new=name)
    assert [each.code for each in refusals] == ["outline-name"]


@pytest.mark.parametrize(
    ("declarations", "opening", "inner"),
    [
        ([], "associate (z => 'four')", ["block", "integer, parameter :: k = len(z)", "end block"]),
        (["integer, save :: c(2)[*]"], "associate (z => c)", ["n = z(1)[1]"]),
    ],
)
def test_no_dummy_has_all_that_some_associate_names_have(declarations, opening, inner, tmp_path):
    body = [opening, *[f"{line} !@" for line in inner], "end associate"]
    _, refusals = outline(tmp_path, in_module(declarations, body))
    assert [each.code for each in refusals] == ["outline-variable"]


def test_a_typed_function_stays_external_under_a_standard_that_lacks_it(tmp_path, gfortran):
    own = "real function erf(x)\nerf = x + 5\nend function\n"
    path, flags = tmp_path / "a.f90", ["-std=f95", "-w"]
    path.write_text(f"real erf\nx = erf(2.0)\nprint *, nint(x)\nend\n{own}")
    (tmp_path / "fortflow.toml").write_text(f'compiler = "gfortran"\nflags = {flags}\n')
    project = fortflow.Project(path, jobs=1, cache=False, config=tmp_path / "fortflow.toml")
    project.apply(fortflow.outline(project.region(path, 2, 2), "part")).write()
    assert "call part" in path.read_text()
    subprocess.run([gfortran, *flags, path], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"]).split() == [b"7"]


def test_a_label_that_a_guarded_assign_names_stays_with_the_call(tmp_path):
    body = ["if (n > 0) assign 7 to k", "go to k", "7 n = 0 !@"]
    new, refusals = outline(tmp_path, in_module([], body))
    assert not refusals
    assert "7 call part(n)" in new


def test_a_string_that_fixed_form_may_pad_moves_as_it_stands(tmp_path):
    string, form = "      print *, 'left\n     &right'\n", "    1 format ('up\n     &down')\n"
    project, path = load(tmp_path, f"{form}{string}      print 1\n      end\n", "a.f")
    project.apply(fortflow.outline(project.region(path, 3, 5), "part")).write()
    moved = path.read_text().partition("subroutine part")[2]
    assert string in moved
    assert form in moved


def test_a_type_with_parameters_is_not_written_without_them(tmp_path):
    declarations = ["type t(k)", "integer, kind :: k", "real(k) x", "end type", "type(t(8)) a"]
    body = ["associate (b => a)", "b%x = n !@", "end associate"]
    _, refusals = outline(tmp_path, in_module(declarations, body))
    assert [each.code for each in refusals] == ["outline-variable"]


def test_a_format_among_the_declarations_becomes_no_call(tmp_path):
    declarations = ["1 format (i2)", "2 format (i3) !@", "integer n"]
    _, refusals = outline(tmp_path, in_module(declarations, ["print 2, n"]))
    assert [each.code for each in refusals] == ["outline-statement"]


def test_the_second_of_two_overlapping_regions_is_refused(tmp_path):
    project, path = load(tmp_path, in_module([], ["n = 1", "n = 2", "n = 3"]))
    regions = [project.region(path, 4, 5), project.region(path, 5, 6)]
    change = fortflow.outline(regions, ["one", "two"])
    assert [(each.code, each.location.line) for each in change.refusals] == [("outline-overlap", 5)]


NESTED = """\
    subroutine s(n, a)
      real a(n, n)
      n = 1
      do 10 j = 1, n
        do 10 i = 1, n
          a(i, j) = 0
    10 a(j, i) = 1
      if (n > 1) then
        n = 2; do i = 1, n
          n = 3
        end do
      else
        where (a > 0)
          a = 1
        end where
        n = 4
      end if
      !$omp parallel do collapse(2)
      do j = 1, n
        do i = 1, n
          a(i, j) = 2
        end do
      end do
      !$omp end parallel do
      select case (n)
      case (1)
        n = 5
      case default
        n = 6
      end select
    end
"""


def test_every_range_that_cuts_a_construct_is_offered_ranges_that_do(tmp_path):
    project, path = load(tmp_path, dedent(NESTED))
    ranges = [(first, last) for first in range(3, 31) for last in range(first, 31)]
    refusals = {r: fortflow.outline(project.region(path, *r), "part").refusals for r in ranges}
    offers = {
        lines: [(int(a), int(b)) for a, b in re.findall(r"(\d+)-(\d+)", found[0].reason)]
        for lines, found in refusals.items()
        if found
    }
    for (first, last), offered in offers.items():
        assert offered and offered[-1][0] <= first and last <= offered[-1][1], (first, last)
        assert not any(refusals[lines] for lines in offered)
    assert offers[3, 6] == [(3, 3), (3, 7)]
    assert offers[20, 22] == [(21, 21), (18, 24)]


def repeated(count):
    body = [f"t = a({n % 9 + 1}) + {n}\na(n) = t*w{n}" for n in range(count)]
    return in_module(["real a(9), t", *[f"real w{n}" for n in range(count)]], body)


def regions_of(project, path, count):
    return [project.region(path, count + 5 + 2 * n, count + 6 + 2 * n) for n in range(count)]


def test_200_regions_of_a_routine_build_its_liveness_once(tmp_path):
    project, path = load(tmp_path, repeated(200))

    change = fortflow.outline(regions_of(project, path, 200), [f"p{n}" for n in range(200)])

    assert change and not change.refusals
    events = project.time_trace()["traceEvents"]
    counts = {e["name"]: e["args"]["count"] for e in events if "count" in e.get("args", {})}
    assert [count for name, count in counts.items() if "liveness" in name] == [1]


@pytest.mark.parametrize("as_copies", [False, True])
def test_the_work_follows_the_number_of_regions(as_copies, tmp_path):
    def cost(count):
        project, path = load(tmp_path, repeated(count))
        regions = regions_of(project, path, count)
        twin = regions[0]._view.views.counterparts()
        program = twin.program
        copies = [Copy(twin.analyses(r._view), r._indexes.start, r._indexes.stop) for r in regions]
        jobs = [Job("", copies)] if as_copies else [Job("", [copy]) for copy in copies]
        change = change_of(program, Planned(plan_outline, jobs, place_of_job))
        found = steps(lambda: change.refusals)
        assert change and not change.refusals
        return found

    assert cost(200) <= 4.2 * cost(50)


@pytest.mark.parametrize(
    "region",
    ["omp target data map(n)", "acc data copy(n)", "acc host_data use_device(n)", "omp ordered"],
)
def test_a_region_that_shares_everything_is_taken_whole(region, tmp_path):
    sentinel, _, words = region.partition(" ")
    closing = f"!${sentinel} end " + re.sub(r" \w+\(n\)", "", words)
    body = ["n = 1 !@", f"!${region}", "n = 2 !@", closing, "n = 3"]
    assert [each.code for each in outline(tmp_path, in_module([], body))[1]] == [
        "outline-cuts-construct"
    ]
    body[-1] += " !@"
    assert not outline(tmp_path, in_module([], body))[1]


@pytest.mark.parametrize(
    ("kernel", "end", "wait", "other"),
    [
        ("omp target nowait", "omp end target", "omp taskwait", "omp flush"),
        ("acc serial async(1)", "acc end serial", "acc wait(1)", "acc wait(2)"),
        ("acc serial async(1)", "acc end serial", "acc wait", "omp taskwait"),
    ],
)
def test_a_deferred_kernel_moves_only_with_its_wait(kernel, end, wait, other, tmp_path):
    for last, codes in (other, ["outline-directive"]), (wait, []):
        body = ["n = 1 !@", f"!${kernel}", "n = 2", f"!${end}", f"!${last}", "m = 3 !@"]
        assert [each.code for each in outline(tmp_path, in_module([], body))[1]] == codes


def test_a_vendors_directive_moves_with_its_loop(tmp_path):
    body = ["!DIR$ IVDEP", "do i = 1, n !@", "a(i) = i", "end do !@", "print *, a"]
    new, refusals = outline(tmp_path, in_module(["real a(9)"], body))
    assert not refusals
    assert re.search(r"subroutine part.*!DIR\$ IVDEP\n *do i", new, re.S)
    assert new.count("IVDEP") == 1


def test_a_local_that_the_build_may_save_keeps_its_storage(tmp_path):
    body = ["if (n > 0) print *, last", "last = n !@", "print *, last !@"]
    assert "call part(last, n)" in outline(tmp_path, in_module([], body))[0]


def test_a_name_that_a_missing_include_may_declare_stays_one_variable(tmp_path):
    body = ["do k = 1, 3", "if (k == 1) t = 0 !@", "t = t + k", "print *, t !@", "end do"]
    new, refusals = outline(tmp_path, in_module(["include 'absent.inc'"], body))
    assert [each.code for each in refusals] == ["missing-declaration"]

    new, refusals = outline(tmp_path, in_module(["include 'absent.inc'"], ["t = 1", *body]))
    assert not refusals
    assert "call part()" in new
    assert "implicit none" not in new


def test_a_private_name_of_a_missing_module_stays_in_its_region(tmp_path):
    body = ["!$omp parallel private(t)", "t = n !@", "print *, t", "!$omp end parallel"]
    refusals = outline(tmp_path, in_module(["use absent, only: t"], body))[1]
    assert [each.code for each in refusals] == ["missing-declaration"]


@pytest.mark.parametrize("declarations", [[], ["implicit none", "integer n"]])
def test_a_macro_that_only_the_build_defines_is_no_variable(declarations, tmp_path):
    body = ["n = 1 !@", "#ifdef LEVELS", "n = LEVELS", "#endif", "n = n + 1 !@"]
    new, refusals = outline(tmp_path, in_module(declarations, body), "a.F90")
    assert not refusals
    assert new.count("LEVELS") == 2
