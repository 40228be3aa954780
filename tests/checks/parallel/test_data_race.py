"""`data-race`. Each case is the body of a routine, and `!!` marks a write that races."""

import pytest
from parallel_cases import check, findings, program

from marked_findings import project_of

LOOP = "@parallel do / do i = 1, n / {} / end do"
TEAM = "@parallel private(me) / me = omp_get_thread_num() / {} / @end parallel"
ONE = "@parallel / @single / {} / @end single / @end parallel"
FILL = "@do {} / do i = 1, n / a(i) = 1 {} / end do / @end do nowait"

ITERATIONS = [
    "t = a(i) !! / b(i) = t",
    "a(i) = a(i - 1) !!",
    "a(i) = a(i + 16) !!",
    "a(2*i) = a(i) !!",
    "a(i) = a(n - i + 1) !!",
    "a(i) = a(1) !!",
    "a(i) = sum(a) !!",
    "a(mod(i, 2)) = b(i) !!",
    "a(i/2) = b(i) !!",
    "k = i + 1 !! / a(i) = k",
    "do j = 1, m / w(j) = c(i, j) !! / end do",
    "do j = 1, m / a(i + j) = 0 !! / end do",
    "do j = 1, m / c(i, j) = c(i - 1, j - 1) !! / end do",
    "c(i, :) = c(i + 1, :) !!",
    "a(i:i + 1) = 0 !!",
    "do j = (i - 1)*m, i*m / a(j) = 0 !! / end do",
    "if (a(i) > 0) k = k + 1 !!",
    "if (i == 2) a(1) = 0 !! / b(i) = a(i)",
    "if (i > 5) t = 0 !!",
    "if (i == 1) w(m) = 0 !! / do j = m, n / a(i) = w(j) / end do",
    "if (idx(i) == 1) k = k + 1 !!",
    "if (idx(i) == 1) then / t = a(i) !! / b(i) = t / end if",
    "if (idx(i) /= 0) w(1) = a(i) !!",
    "if (idx(i) == 0) w(1) = 0 !! / if (idx(i) == 1) w(1) = 1",
    "if (a(i) == 0) w(1) = 0 !!",
    "associate (row => c(1, :)) / row(2) = a(i) !! / end associate",
    "call random_number(t) !!",
    "read (*, *) t !!",
    "@critical (x) / t = t + 1 !! / @end critical (x) / @critical / t = t + 1 / @end critical",
    "@atomic / t = t + 1 !! / a(i) = t",
    "call omp_set_lock(one) / t = 1 !! / call omp_unset_lock(one) / a(i) = t",
    "call omp_set_lock(one) / t = 1 !! / call omp_unset_lock(one) / "
    "call omp_set_lock(two) / t = 2 / call omp_unset_lock(two)",
    # These have no witness.
    "a(i) = a(i) + b(i - 1)",
    "a(2*i) = a(2*i + 1)",
    "a(i) = a(i + m)",
    "a(i + n) = a(i)",
    "a(i) = a(0)",
    "a(idx(i)) = a(idx(i)) + 1",
    "do j = 1, m / c(i, j) = c(i, j - 1) / end do",
    "do j = 1, m / a(j + (i - 1)*m) = 0 / end do",
    "do j = 1, m / a(j + (i - 1)*3) = 0 / end do",
    "do j = 1, 4 / a(j + (i - 1)*4) = 0 / end do",
    "do j = idx(i), idx(i + 1) - 1 / a(j) = 0 / end do",
    "do j = 16*i, min(16*i + 15, m) / a(j) = 0 / end do",
    "a(4*i:4*i + 3) = 0",
    "if (i == 1) t = 0",
    "if (i == m) t = 0",
    "if (i == n) t = 0",
    "if (i /= 3) cycle / t = 0",
    "if (i < 2) t = 0",
    "do j = 1, m / if (idx(i) == idx(j + n)) a(idx(j + n)) = 0 / end do",
    "if (idx(i) <= m .and. m < idx(i + 1)) t = 0",
    "if (idx(i) == m) k = i",
    "if (idx(i) == 0) k = i",
    "if (idx(i) == 0) w(1:m) = w(1:m) + c(i, 1:m)",
    "if (idx(i) /= 0) then / a(i) = 0 / else if (flag) then / w = 0 / end if",
    "#ifndef _OPENMP / t = a(i) / #endif",
    "select case (i) / case (1) / t = 0 / case (2) / u = 0 / end select",
    "if (flag) then / a(i) = 0 / else / b(i) = a(i + 1) / end if",
    "if (m == 1) a(i) = 0 / if (m == 2) b(i) = a(i + 1)",
    "if (mod(i, 2) == 0) a(i) = a(i - 1)",
    "block / real :: own / own = a(i) / b(i) = own / end block",
    "associate (row => c(i, :)) / row(2) = row(1) / end associate",
    "print *, (c(i, j), j = 1, m)",
    "forall (j = 1:m) c(i, j) = 0",
    "do concurrent (j = 1:m) / c(i, j) = 0 / end do",
    "call missing(t, w)",
    "w(omp_get_thread_num() + 1) = a(i)",
    "@critical / t = t + 1 / @end critical",
    "@atomic / t = t + 1",
    "call omp_set_lock(one) / t = t + 1 / call omp_unset_lock(one)",
    "do while (.not. omp_test_lock(one)) / end do / t = t + 1 / call omp_unset_lock(one)",
    "#ifdef LOUD / t = a(i) / #endif",
    "#ifdef _OPENMP / @atomic / #endif / t = t + 1",
]
THREADS = [
    "t = 1 !!",
    "do i = 1, n / a(i) = 0 !! / end do",
    "a(me) = 1 !! / b(me) = a(me + 1)",
    "if (me == 0) then / t = 1 !! / else / a(me) = t / end if",
    "@master / t = 1 !! / @end master / a(me) = t",
    "@single / t = 1 !! / @end single nowait / a(me) = t",
    "@sections / t = 1 !! / @section / t = 2 / @end sections",
    "@workshare / a = 1 !! / @end workshare nowait / @single / t = a(3) / @end single",
    "@master / t = 0 !! / @end master / @do reduction(+:t) / do i = 1, n / t = t + 1 / end do",
    FILL.format("", "!!") + " / @do / do i = 2, n / b(i) = a(i - 1) / end do",
    FILL.format("schedule(dynamic)", "!!") + " / @do / do i = 1, n / b(i) = a(i) / end do",
    "do k = 1, m / @do / do i = 1, n / a(i) = 1 !! / end do / "
    "@do / do i = 1, n / b(i) = a(i - 1) / end do / @end do nowait / end do",
    # These have no witness.
    "a(me) = a(me) + 1",
    "a(me) = 1 / @barrier / b(me) = a(me + 1)",
    "a(me) = 1 / call missing() / b(me) = a(me + 1)",
    "if (me == 0) t = 1",
    "if (me == m) t = 1",
    "if (me == omp_get_num_threads() - 1) t = 1",
    "if (omp_get_num_threads() == 1) t = 1",
    "if (idx(me) == 1) t = 1",
    "@master / t = 1 / @end master / if (me == 0) u = t",
    "@single / t = 1 / @end single / a(me) = t",
    "@sections / t = 1 / u = t / @section / w = 2 / @end sections",
    "do i = me + 1, n, omp_get_num_threads() / a(i) = 0 / end do",
    "do i = me*m + 1, (me + 1)*m / a(i) = 0 / end do",
    "do i = 1, n / if (mod(i, m) == me) a(i) = 0 / end do",
    "@atomic capture / k = k + 1 / me = k / @end atomic / a(me) = 0 / if (me == 1) t = 0",
    "!$ me = omp_get_thread_num() / @do / do i = 1, n / a(me) = a(me) + 1 / end do",
    FILL.format("schedule(static)", "")
    + " / @do schedule(static) / do i = 1, n / b(i) = a(i) / end do",
    FILL.format("", "") + " / @barrier / @do / do i = 2, n / b(i) = a(i - 1) / end do",
    FILL.format("", "") + " / @do / do i = n + 1, m / a(i) = 2 / end do",
    "do k = 1, m / @do / do i = 1, n / c(i, k) = 1 / end do / @end do nowait / end do",
    "@do ordered / do i = 1, n / @ordered / a(i) = a(i - 1) / @end ordered / end do",
    "@do ordered(1) / do i = 1, n / @ordered depend(sink: i - 1) / a(i) = a(i - 1) / "
    "@ordered depend(source) / end do",
    "@do reduction(+:t) / do i = 1, n / t = t + 1 / end do / a(me) = t",
]
TASK = "@task {} / {} / @end task"
TASKS = [
    [("", "t = 1 !!"), ("", "t = 2")],
    [("", "t = 1 !!"), "u = t"],
    [("depend(in: u)", "t = 1 !!"), ("depend(in: u)", "t = 2")],
    [("", TASK.format("", "t = 1 !!")), "@taskwait", "u = t"],
    [("depend(out: t)", "t = 1"), ("", "u = 1 !!"), "@taskwait depend(in: t)", "a(1) = t + u"],
    ["do i = 1, n", ("", "t = t + 1 !!"), "end do"],
    ["@taskloop / do i = 1, n / a(i) = a(i - 1) !! / end do"],
    ["t = 1", ("", "u = t")],
    [("", "t = 1"), "@taskwait", "u = t"],
    [("if(.false.)", "t = 1"), "u = t"],
    [("firstprivate(t)", "t = t + 1"), ("firstprivate(t)", "t = t + 2")],
    [
        ("depend(out: t)", "t = 1"),
        ("depend(in: t) depend(out: u)", "u = t"),
        ("depend(in: u)", "t = u"),
    ],
    ["@taskgroup", ("", TASK.format("", "t = 1")), "@end taskgroup", "u = t"],
    [("", TASK.format("", "t = 1") + " / @taskwait"), "@taskwait", "u = t"],
    ["do i = 1, n", ("", "a(i) = a(i) + 1"), "end do"],
    ["do i = 1, n", ("depend(inout: t)", "t = t + 1"), "end do"],
    ["do i = 1, n", ("", "t = t + 1"), "@taskwait", "end do"],
    ["do i = 1, n", ("private(t)", "t = 1 / a(i) = t"), "end do"],
]
DIRECTIVES = [
    ("@parallel do private(t)", "t = a(i) / b(i) = t"),
    ("@parallel do default(private) shared(a, b, n)", "t = a(i) / b(i) = t"),
    ("@parallel do reduction(+:t)", "t = t + a(i)"),
    ("@parallel do linear(k)", "a(k) = 0 / k = k + 1"),
    ("@parallel do if(.false.)", "t = t + 1"),
    ("@parallel do num_threads(1)", "t = t + 1"),
    ("@parallel do if(n > 100)", "t = t + 1 !!"),
    ("@parallel do collapse(2)", "do j = 1, m / c(i, j) = c(i, j - 1) !! / end do"),
    ("@parallel do collapse(2)", "do j = 1, m / c(i, j) = c(i, j) + 1 / end do"),
    ("@do", "a(i) = a(i - 1) !!"),
    ("@do", "t = t + a(i)"),
    ("@parallel do if(.not. flag)", "if (flag) t = t + 1"),
    ("!$acc parallel loop", "do j = 1, m / if (j > 1) c(i, j) = t / t = j / end do"),
    ("@simd", "a(i) = a(i - 1) !!"),
    ("@simd", "a(i) = a(i + 1)"),
    ("@simd", "t = t + a(i) !!"),
    ("@simd", "t = a(i) / b(i) = t"),
    ("@simd safelen(4)", "a(i) = a(i - 4)"),
    ("@simd safelen(4)", "a(i) = a(i - 3) !!"),
    ("@target teams distribute map(t)", "@critical / t = t + 1 !! / @end critical"),
    ("@target teams distribute map(t)", "@atomic / t = t + 1"),
    ("@target teams distribute", "@parallel do / do j = 1, m / c(i, j) = 0 / end do"),
    ("@target teams distribute", "@parallel do / do j = 1, m / c(i, 1) = j !! / end do"),
    ("@target teams loop", "a(i) = a(i - 1) !!"),
    ("!$acc parallel loop", "a(i) = a(i - 1) !!"),
    ("!$acc parallel loop", "t = t + a(i) !!"),
    ("!$acc parallel loop", "w(1) = a(i) !! / b(i) = w(1)"),
    ("!$acc parallel loop copy(t)", "t = a(i) !! / b(i) = t"),
    ("!$acc parallel loop", "t = a(i) / b(i) = t"),
    ("!$acc parallel loop private(w)", "w(1) = a(i) / b(i) = w(1)"),
    ("!$acc parallel loop reduction(+:t)", "t = t + a(i)"),
    ("!$acc parallel loop", "!$acc atomic / a(1) = a(1) + 1"),
    ("!$acc parallel loop seq", "a(i) = a(i - 1)"),
    ("!$acc serial loop", "a(i) = a(i - 1)"),
    ("!$acc kernels loop", "a(i) = a(i - 1)"),
    ("!$acc kernels loop independent", "a(i) = a(i - 1) !!"),
    (
        "!$acc parallel loop gang",
        "!$acc loop vector / do j = 1, m / c(i, j) = c(i, j - 1) !! / end do",
    ),
    ("#ifdef THREADED / @parallel do / #endif", "t = t + 1"),
    ("#ifdef GPU / !$acc parallel loop / #else / @parallel do / #endif", "t = a(i) !!"),
]
HELPERS = """
    use omp_lib
    real :: state, own, table(100)
    logical :: counting, ready, built(9)
    integer(omp_lock_kind) :: guard
    @threadprivate(own)
    contains
    subroutine set(x) / real :: x / x = 1 / end subroutine
    subroutine copy(x) / real, value :: x / x = 1 / end subroutine
    subroutine fill(x, n) / integer :: n, i / real :: x(n)
      do i = 1, n / x(i) = 0 / end do / end subroutine
    subroutine put(x, i) / integer :: i / real :: x(0:) / x(i) = 0 / end subroutine
    subroutine shift(x, i) / integer :: i / real :: x(0:) / x(i) = x(i - 1) / end subroutine
    subroutine block(x, low, high) / integer :: low, high / real :: x(0:)
      x(low:high) = 0 / end subroutine
    subroutine keep() / state = 1 / end subroutine
    subroutine deep() / call keep() / end subroutine
    subroutine note(i) / integer :: i / table(i) = 1 / end subroutine
    subroutine mine() / own = 1 / end subroutine
    subroutine saved() / real :: last = 0 / last = last + 1 / end subroutine
    subroutine blank() / real :: z / common /work/ z / z = 1 / end subroutine
    subroutine maybe(on, x) / logical :: on / real, optional :: x
      if (on) state = 1 / if (present(x)) table(1) = 1 / end subroutine
    subroutine count() / if (counting) state = state + 1 / end subroutine
    subroutine lazy() / if (ready) return / state = 1 / ready = .true. / end subroutine
    subroutine once(i) / if (built(i)) return / state = 1 / built = .true. / end subroutine
    subroutine safe() / @critical / state = state + 1 / @end critical / end subroutine
    subroutine take() / call omp_set_lock(guard) / end subroutine
    subroutine free() / call omp_unset_lock(guard) / end subroutine
    subroutine first() / if (omp_get_thread_num() /= 0) return / state = 1 / end subroutine
    subroutine spread(x, n) / integer :: n, i / real :: x(0:n)
      @do / do i = 1, n / x(i) = 0 / end do / end subroutine
    real function peek() / peek = state / end function
    recursive subroutine down(n) / integer :: n / real :: z
      z = n / if (n > 0) call down(n - 1) / state = z / end subroutine
"""
CALLS = [
    LOOP.format(each)
    for each in [
        "call set(t) !!",
        "call fill(w, m) !!",
        "call put(a, 1) !!",
        "call shift(a, i) !!",
        "call deep() !!",
        "call saved() !!",
        "call blank() !!",
        "call down(i) !!",
        "call maybe(.true.) !!",
        "call maybe(.false., t) !!",
        "call safe() !! / a(i) = peek()",
        "call set(a(i))",
        "call copy(t)",
        "call fill(c(:, i), n)",
        "call fill(c(0, i), n)",
        "call put(a, i)",
        "call shift(c(:, i), 2)",
        "call block(a, 4*i, 4*i + 3)",
        "call block(a, (i - 1)*m + 1, i*m)",
        "call note(i)",
        "call mine()",
        "call maybe(.false.)",
        "call maybe(i == 1)",
        "call maybe(idx(i) == 0)",
        "call count()",
        "call lazy()",
        "call once(idx(i))",
        "call safe()",
        "call take() / t = t + 1 / call free()",
        "@critical / call deep() / @end critical",
    ]
] + [
    TEAM.format("@master / state = 1 !! / @end master / a(me) = peek()"),
    TEAM.format("call first()"),
    TEAM.format("call spread(a, n) / b(me) = a(1)"),
]


@pytest.mark.parametrize("body", ITERATIONS)
def test_iterations_of_a_loop(tmp_path, body):
    check(tmp_path, program(LOOP.format(body)))


@pytest.mark.parametrize("body", THREADS)
def test_threads_of_a_team(tmp_path, body):
    check(tmp_path, program(TEAM.format(body)))


@pytest.mark.parametrize("parts", TASKS, ids=str)
def test_tasks(tmp_path, parts):
    lines = [each if isinstance(each, str) else TASK.format(*each) for each in parts]
    check(tmp_path, program(ONE.format(" / ".join(lines))))


@pytest.mark.parametrize(("directive", "body"), DIRECTIVES)
def test_directives_of_a_loop(tmp_path, directive, body):
    check(tmp_path, program(f"{directive} / do i = 1, n / {body} / end do"))


@pytest.mark.parametrize("body", CALLS)
def test_callees(tmp_path, body):
    check(tmp_path, program(body, HELPERS))


@pytest.mark.parametrize(
    ("body", "after", "advice"),
    [
        ("t = a(i) / b(i) = t", "", "add `private(t)`"),
        ("t = a(i) / b(i) = t", "u = t", "add `lastprivate(t)`"),
        ("t = max(t, a(i))", "u = t", "add `reduction(max:t)`"),
        ("w(1:m) = c(i, 1:m) / b(i) = w(1)", "", "add `private(w)`"),
        ("a(i) = a(i - 1)", "", "the iterations are not independent"),
        ("call deep()", "", "`threadprivate(state)`"),
    ],
)
def test_the_message_names_the_clause(tmp_path, body, after, advice):
    (found,) = findings(tmp_path, program(f"{LOOP.format(body)} / {after}", HELPERS))
    assert found.message.endswith(advice)


def test_the_notes_give_the_calls_and_both_accesses(tmp_path):
    text = program(LOOP.format("call deep() / a(i) = peek()"), HELPERS)
    (found,) = findings(tmp_path, text)
    lines = [text.splitlines()[each.location.line - 1].strip() for each in [found, *found.notes]]
    path = ["call deep()", "call keep()", "state = 1", "a(i) = peek()", "peek = state"]
    assert lines == [*path, "!$omp parallel do"]


def test_a_comment_allows_it_at_the_call_or_at_the_write(tmp_path):
    allow = " ! fortflow: allow(data-race)"
    check(tmp_path, program(LOOP.format("call keep()" + allow), HELPERS))
    check(
        tmp_path,
        program(LOOP.format("call keep()"), HELPERS.replace("state = 1", "state = 1" + allow, 1)),
    )


def test_a_declaration_of_another_configuration_hides_no_threadprivate(tmp_path):
    text = """module buffers / character(9) :: text / @threadprivate(text) / end module
        module alone / #ifdef ALONE / character(9) :: text / #else / use buffers / #endif
        contains / subroutine say() / text = 'a' / end subroutine / end module
        subroutine s() / use alone, only: say
        @parallel / call say() / @end parallel / end subroutine"""
    check(tmp_path, text.replace(" / ", "\n").replace("@", "!$omp ") + "\n")


def test_fixed_form_with_crlf_and_capitals(tmp_path):
    lines = [
        "      SUBROUTINE S(A, N)",
        "      DIMENSION A(N)",
        "C$OMP PARALLEL DO",
        "C$OMP&SHARED(A, T)",
    ]
    lines += ["      DO 10 I = 1, N", "      T = A(I)", "   10 A(I) = T*T", "      END", ""]
    (tmp_path / "a.f").write_bytes("\r\n".join(lines).encode())
    (found,) = project_of(tmp_path / "a.f").check(select=["parallel"])
    assert (found.rule, found.location.line) == ("data-race", 6)
