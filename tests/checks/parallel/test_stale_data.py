"""`stale-data`, within a routine and across a program."""

import pytest
from parallel_cases import check, program

from marked_findings import project_of

STALE = "!= stale-data"
WRITE = "!$acc parallel loop / do i = 1, n / a(i) = 1 / end do"
READ = "!$acc parallel loop / do i = 1, n / b(i) = a(i) {} / end do"
DATA = "!$acc data {} / {} / !$acc end data"
TARGET = "@target data map({}) / {} / @end target data"
OFFLOAD = "@target teams loop / do i = 1, n / {} / end do"

CASES = [
    DATA.format("copy(a)", f"{WRITE} / t = a(1) {STALE}"),
    DATA.format("copy(a)", f"a = 2 / {READ.format(STALE)}"),
    DATA.format("present(a)", WRITE) + f" / t = a(1) {STALE}",
    DATA.format("copyin(a)", WRITE) + f" / t = a(1) {STALE}",
    DATA.format("copy(a)", f"do k = 1, m / t = a(1) {STALE} / {WRITE} / end do"),
    DATA.format("copy(a)", DATA.format("copy(a)", WRITE) + f" / t = a(1) {STALE}"),
    "w = 1 / " + DATA.format("create(w)", f"!$acc serial / a(1) = w(1) {STALE} / !$acc end serial"),
    f"!$acc enter data copyin(a) / {WRITE} / !$acc exit data delete(a) / t = a(1) {STALE}",
    TARGET.format("a", OFFLOAD.format("a(i) = 1") + f" / t = sum(a) {STALE}"),
    DATA.format("copy(a)", f"{WRITE} / call show(a)"),
    DATA.format("copy(a)", f"{WRITE} / #ifndef _OPENMP / t = a(1) {STALE} / #endif"),
    DATA.format("copy(a)", f"{WRITE} / #ifndef _OPENACC / t = a(1) / #endif"),
    DATA.format("copy(a)", f"#ifdef _OPENACC / #else / a = 2 / #endif / {READ.format('')}"),
    f"{WRITE} / t = a(1)",
    DATA.format("copy(a)", WRITE) + " / t = a(1)",
    DATA.format("copy(a)", f"{WRITE} / !$acc update self(a(1:1)) / t = a(1)"),
    DATA.format("copy(a)", f"{WRITE} / if (flag) then / !$acc update self(a) / end if / t = a(1)"),
    DATA.format("copy(a)", f"{WRITE} / t = a(0) + size(a)"),
    DATA.format("copy(a)", f"{WRITE} / a(1) = 0 / t = a(1)"),
    DATA.format("copy(a)", f"{WRITE} / call missing(a) / t = a(1)"),
    DATA.format("copy(a)", f"{WRITE} / call fetch(a) / t = a(1)"),
    DATA.format("copy(a)", f"if (flag) then / {WRITE} / else / t = a(1) / end if"),
    DATA.format("copy(a)", f"if (m == 1) then / {WRITE} / end if / if (flag) t = a(1)"),
    DATA.format("copy(a) if(flag)", f"{WRITE} / t = a(1)"),
    DATA.format("copy(a)", f"a(0) = 2 / {READ.format('')}"),
    DATA.format(
        "copy(a)", f"{WRITE} / !$acc host_data use_device(a) / call peek(a) / !$acc end host_data"
    ),
    "a = 1 / " + DATA.format("create(a)", READ.format("")),  # a caller may have put it there
    TARGET.format("a", "a = 2 / @target update to(a) / " + OFFLOAD.format("b(i) = a(i)")),
    TARGET.format("a", "a = 2 / @target map(always, to: a) / b(1) = a(1) / @end target"),
    TARGET.format("t", "t = 2 / " + OFFLOAD.format("b(i) = t")),  # a scalar is FIRSTPRIVATE
]
HELPERS = """
    contains
    subroutine show(x) / real :: x(0:) / print *, x(2) {} / end subroutine
    subroutine peek(x) / real :: x(0:) / print *, x(2) / end subroutine
    subroutine fetch(x) / real :: x(0:) / !$acc update self(x) / end subroutine
"""
FILES = {
    "state": "module state / real :: t(9) / end module",
    "start": "subroutine start() / use state / t = 0 / !$acc enter data copyin(t) / end",
    "step": "subroutine step() / use state / !$acc kernels present(t) / t = t + 1 / "
    "!$acc end kernels / end",
    "fetch": "subroutine fetch() / use state / !$acc update self(t) / end",
    "show": "subroutine show() / use state / print *, t / end",
    "main": "call start() / call step() / call show() / end",
}


@pytest.mark.parametrize("body", CASES)
def test_in_a_routine(tmp_path, body):
    check(tmp_path, program(body, HELPERS.format(STALE * ("show" in body))))


def stale_in(tmp_path, **changed):
    for name, text in (FILES | changed).items():
        (tmp_path / f"{name}.f90").write_text(text.replace(" / ", "\n") + "\n")
    found = project_of(tmp_path).check(select=["stale-data"])
    return [(each.location.file.rpartition("/")[2], each.location.line) for each in found]


def test_across_files_whose_main_program_has_no_directive(tmp_path):
    assert stale_in(tmp_path) == [("show.f90", 3)]


def test_an_update_in_another_file(tmp_path):
    assert not stale_in(
        tmp_path, main="call start() / call step() / call fetch() / call show() / end"
    )


def test_a_read_in_the_context_is_reported_at_the_directive(tmp_path):
    stale_in(tmp_path)
    paths = [tmp_path / f"{name}.f90" for name in FILES if name != "show"]
    (found,) = project_of(*paths, context=tmp_path).check(select=["stale-data"])
    assert found.location.file.endswith("start.f90")
    assert found.notes[-1].location.file.endswith("show.f90")


def test_a_declared_variable(tmp_path):
    state = "module state / real :: t(9) / !$acc declare create(t) / end module"
    start = "subroutine start() / use state / t = 0 / end"
    assert stale_in(tmp_path, state=state, start=start) == [("step.f90", 4)]
