"""`private-uninitialised` and `private-lost`."""

import pytest
from parallel_cases import check, program

UNSET, LOST = "!= private-uninitialised", "!= private-lost"
LOOP = "{} / @parallel do {} / do i = 1, n / {} / end do / {}"

CASES = [
    ("t = 1", "private(t)", f"a(i) = t {UNSET}", ""),
    ("t = 1", "default(private) shared(a, n)", f"a(i) = t {UNSET}", ""),
    ("t = 1", "lastprivate(t)", f"t = t + a(i) {UNSET}", "u = t"),
    ("", "private(t)", f"do j = 1, m / t = t + c(i, j) {UNSET} / end do / a(i) = t", ""),
    ("w = 0", "private(w)", f"w(1) = w(1) + a(i) {UNSET}", ""),
    ("t = 1", "private(t)", f"if (flag) t = 2 / a(i) = t {UNSET}", ""),
    ("", "private(m)", f"do j = 1, m {UNSET} / c(i, j) = 0 / end do", ""),
    ("t = 1", "firstprivate(t)", "a(i) = t", "u = t"),
    ("", "private(t)", "if (flag) t = 2 / if (flag) a(i) = t", ""),
    ("t = 1", "private(t)", "if (flag) then / t = 2 / else / t = 3 / end if / a(i) = t", ""),
    ("", "private(t)", "do j = 1, m / if (j > 1) c(i, j) = t / t = j / end do", ""),
    ("", "private(t)", "do j = 1, m / t = j / end do / a(i) = t", ""),
    ("", "private(t)", "call missing(t) / a(i) = t", ""),
    ("", "private(w)", "a(i) = size(w)", ""),
    ("", "private(j)", "print *, (c(i, j), j = 1, m)", ""),
    ("", "private(t)", "#ifdef A / t = 1 / #else / t = 2 / #endif / a(i) = t", ""),
    ("", "private(t)", "@simd lastprivate(t) / do j = 1, m / t = j / end do / a(i) = t", ""),
    ("t = 0", "private(t)", "t = a(i)", f"u = t {LOST}"),
    ("", "private(w)", "w(1) = a(i)", f"u = w(1) {LOST}"),
    ("", "", "a(i) = 0", f"k = i {LOST}"),
    ("", "lastprivate(t)", "t = a(i)", "u = t"),
    ("", "private(t)", "t = a(i)", "#ifndef _OPENMP / u = t / #endif"),
    ("t = 1", "private(t)", "#ifndef _OPENMP / a(i) = t / #endif", ""),
    ("", "private(t)", "t = a(i)", "t = 1 / u = t"),
    ("", "private(t)", "t = a(i)", "call missing(t) / u = t"),
    (
        "",
        "private(t)",
        "t = a(i)",
        "@parallel do private(t) / do i = 1, n / t = 1 / a(i) = t / end do",
    ),
    (
        "",
        "private(t)",
        "t = a(i)",
        "@parallel do lastprivate(t) / do i = 1, n / t = 1 / end do / u = t",
    ),
    ("t = 0 / if (flag) then", "private(t)", "t = a(i)", "else / u = t / end if"),
    ("t = 0 / if (flag) then", "private(t)", "t = a(i)", "return / end if / u = t"),
]
OTHERS = [
    f"@target / t = a(1) / @end target / u = t {LOST}",
    "@target map(from: t) / t = a(1) / @end target / u = t",
    f"!$acc serial / t = a(1) / !$acc end serial / u = t {LOST}",
    "!$acc kernels / t = a(1) / !$acc end kernels / u = t",
    "!$acc data copy(t) / !$acc serial / t = a(1) / !$acc end serial / !$acc end data / u = t",
    f"t = 1 / !$acc parallel loop private(t) / do i = 1, n / a(i) = t {UNSET} / end do",
    "t = 1 / @parallel private(t) / t = 2 / @end parallel / u = t",
    "@parallel private(t) / @single / t = 1 / @end single copyprivate(t) / "
    "print *, t / @end parallel",
]


@pytest.mark.parametrize("parts", CASES, ids=str)
def test_a_parallel_loop(tmp_path, parts):
    check(tmp_path, program(LOOP.format(*parts)))


@pytest.mark.parametrize("body", OTHERS)
def test_other_regions(tmp_path, body):
    check(tmp_path, program(body))


def test_an_output_that_only_copies_get(tmp_path):
    module = f"""contains / subroutine last(a, t) / real :: a(9) / real, intent(out) :: t
        @parallel do private(t) / do i = 1, 9 / t = a(i) {LOST} / end do / end subroutine"""
    check(tmp_path, program("", module))


def test_a_private_pointer_has_no_association(tmp_path):
    module = f"""contains / subroutine zero(p) / real, pointer :: p(:)
        @parallel do private(p) / do i = 1, 9 / p(i) = 0 {UNSET} / end do / end subroutine"""
    check(tmp_path, program("", module))
