"""Where directives go, what they say, and which parallel loops get none."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest

import fortflow


def run(folder, *arguments):
    command = [sys.executable, "-m", "fortflow", *arguments, "--no-cache", "--jobs", "1"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def marked(folder, text, name="s.F90", **options):
    """Return the file after `parallelize`."""
    path = folder / name
    path.write_bytes(dedent(text).encode())
    project = fortflow.Project(path, jobs=1, cache=False, config=False)
    change = fortflow.parallelize(project, **options)
    assert not change.refusals
    project.apply(change).write(folder / "out")
    return (folder / "out").read_bytes().decode()


def directives(text):
    lines = [line.strip() for line in text.splitlines()]
    return [line[6:] for line in lines if line.lower().startswith("!$omp parallel do")]


def routine(body, declarations="", prefix=""):
    head = f"{prefix} subroutine s(a, n)\ninteger, intent(in) :: n\nreal, intent(inout) :: a(n)"
    return f"{head}\ninteger :: i\nreal :: t\n{dedent(declarations)}\n{dedent(body)}\nend\n"


def test_only_directives_are_added_in_the_style_of_the_file(tmp_path):
    before = (
        "SUBROUTINE s(a, n)\r\n  REAL :: a(n,n,n), zTmp ! caf\xe9\r\n  DO k = 1, n\r\n"
        "    DO j = 1, n\r\n      DO i = 1, n\r\n        zTmp = i; a(i,j,k) = zTmp\r\n"
        "      END DO\r\n    END DO\r\n  END DO\r\nEND\r\n"
    )
    lines = before.split("\r\n")
    lines.insert(9, "  !$OMP END PARALLEL DO")
    lines.insert(2, "  !$OMP PARALLEL DO COLLAPSE(2) PRIVATE(j, i, zTmp)")
    assert marked(tmp_path, before) == "\r\n".join(lines)


def test_small_loops_need_asking_for(tmp_path):
    text = routine("do i = 1, 10\n a(i) = i\nend do\ndo i = 1, 100000\n a(i) = i\nend do")
    assert len(directives(marked(tmp_path, text))) == 1
    assert len(directives(marked(tmp_path, text, small=True))) == 2


def test_a_section_counts_as_its_elements(tmp_path):
    text = routine("do i = 1, 4\n b(:, i) = i\nend do\na = b(1, 1)", "real :: b(5000, 4)")
    assert directives(marked(tmp_path, text)) == ["parallel do"]


def test_rounding_needs_a_flag(tmp_path):
    text = routine("t = 0\ndo i = 1, n\n t = t + a(i)\nend do\na = t")
    assert directives(marked(tmp_path, text)) == []
    found = directives(marked(tmp_path, text, reassociate=True))
    assert found == ["parallel do reduction(+: t)"]


def test_a_variable_can_be_said_to_be_independent(tmp_path):
    text = routine("do i = 1, n\n t = i\n a(p(i)) = t\nend do", "integer, save :: p(9)")
    assert directives(marked(tmp_path, text)) == []
    assert directives(marked(tmp_path, text, independent="A")) == ["parallel do private(t)"]


LOOP = "do i = 1, n\n a(i) = a(i) + g\nend do"
CALLING = "do i = 1, n\n call f(a(i))\nend do"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (routine(LOOP, prefix="pure"), "PURE"),
        (routine("if (n > 0) then\n" * 60 + LOOP + "\nend if" * 60), "too deep"),
        (routine("do concurrent (i = 1:n)\n a(i) = 0\nend do"), "CONCURRENT"),
        (routine(LOOP, "save g\n!$omp threadprivate(g)"), "THREADPRIVATE"),
        (routine("do i = 1, n\n w = i\n a(i) = w(i)\nend do", "real :: w(2000000)"), "stack"),
        (routine(CALLING) + "subroutine f(x)\n!$omp barrier\nx = 1\nend\n", "directive at"),
        (routine(CALLING) + "subroutine f(x)\n#ifdef D\nprint *, x\n#endif\nend\n", "does input"),
        (routine("do i = 1, n\n#ifdef D\n a(1) = i\n#endif\n a(i) = 0\nend do"), "other cpp"),
        (routine("do i = 1, n\n#ifdef D\n exit\n#endif\n a(i) = 0\nend do"), "leave"),
        (
            routine("do i = 1, n\n#ifndef D\n t = i\n#endif\n a(i) = t\n t = 0\nend do"),
            "t is written",
        ),
        (routine("do i = 1, n\n!$ t = i\n a(i) = t\nend do"), "t is written"),
        (routine("do i = 1, n\n a(i) = a(i &\n#ifdef D\n + 1 &\n#endif\n )\nend do"), "another st"),
        (
            routine("k = 0\n#ifdef D\nk = 1\n#endif\ndo i = 1, n - 1\n a(i) = a(i + k)\nend do"),
            "a is written",
        ),
        (
            routine(
                "do i = 1, n - 1\n a(i) = a(i + k)\nend do",
                "#ifdef D\nparameter (k = 1)\n#else\nparameter (k = 0)\n#endif",
            ),
            "a is written",
        ),
        (
            routine(
                "do i = 1, n\n#ifdef D\n u = i\n a(i) = u\n#endif\n a(i) = 2*a(i)\nend do",
                "#ifdef D\nreal :: u\n#endif",
            ),
            "only some configurations",
        ),
        (
            "#ifdef D\n#define K 1\n#else\n#define K 0\n#endif\n"
            + routine("do i = 1, n - 1\n a(i) = a(i + K)\nend do"),
            "another statement",
        ),
        (
            "module m\n#ifdef D\nparameter (j = 1)\n#else\nparameter (j = 0)\n#endif\n"
            "parameter (k = j)\nend\nsubroutine s(a)\nuse m, only: k\nreal a(99)\n"
            "do i = 1, 98\n a(i) = a(i + k)\nend do\nend\n",
            "a is written",
        ),
        (
            "module m\n#ifdef D\npointer u, v\n#endif\nreal, target :: x\nreal u, v\nend\n"
            "subroutine s(a)\nuse m\nreal a(9)\ndo i = 1, 9\n u = i\n a(i) = v\nend do\nend\n",
            "u is declared otherwise",
        ),
        (
            routine("do i = 1, n\n a(i) = len(text(i))\nend do\ncontains").removesuffix("end\n")
            + "function text(k)\ncharacter(:), allocatable :: text\ntext = repeat('x', k)\n"
            "end function\nend\n",
            "length of whose result",
        ),
        (routine("do b = 100, -100, -2\n a(b + 101) = 0\nend do", "integer(1) b"), "overflow"),
    ],
)
def test_a_loop_that_would_go_wrong_is_left_with_a_reason(tmp_path, text, reason):
    (tmp_path / "s.F90").write_text(text)
    done = run(tmp_path, "parallelize", "s.F90", "--target", "omp", "--all")
    assert (done.returncode, done.stdout) == (0, "")
    assert reason in done.stderr


@pytest.mark.parametrize(
    ("body", "clauses"),
    [
        ("do i = 1, n\n#ifdef D\n t = 1\n#else\n t = 2\n#endif\n a(i) = t\nend do", "private(t)"),
        ("do i = 1, n\n#ifdef D\n t = i\n a(i) = t\n#endif\n a(i) = -a(i)\nend do", "private(t)"),
        ("#ifndef D\ndo i = 1, n\n t = i\n a(i) = t\nend do\n#endif", "private(t)"),
        (
            "do i = 1, n\n t = i\n a(i) = t\nend do\n#ifdef D\nprint *, t\n#endif",
            "firstprivate(t) lastprivate(t)",
        ),
        (
            "do i = 1, n\n t = i\n a(i) = t\nend do\ncall p\ncontains\nsubroutine p\n"
            "#ifdef D\nprint *, t\n#endif\nend subroutine",
            "firstprivate(t) lastprivate(t)",
        ),
        (
            "do i = 1, n\n t = i\n a(i) = t\nend do\n#ifndef D\nt = 0\n#endif\na(1) = t",
            "firstprivate(t) lastprivate(t)",
        ),
    ],
)
def test_clauses_hold_in_every_configuration(tmp_path, body, clauses):
    assert directives(marked(tmp_path, routine(body))) == [f"parallel do {clauses}"]


@pytest.mark.parametrize(
    "body",
    [
        f"!$omp parallel\n{LOOP}\n!$omp end parallel",
        f"!$omp simd\n{LOOP}",
        f"!$acc data copy(a)\n{LOOP}\n!$acc end data",
        f"do k = 1, n\n!$acc parallel loop\n{LOOP}\nend do",
    ],
)
def test_existing_directives_are_left_alone(tmp_path, body):
    assert marked(tmp_path, routine(body)) == routine(body)


NESTS = routine(
    """\
    do k = 1, n
      do i = 1, n
        a(i) = a(i) + k
      end do
    end do
    do i = 2, n
      a(i) = a(i - 1)
    end do
    do i = 1, n
      a(i) = 0
    end do"""
)


def test_one_loop_can_be_chosen_and_the_rest_is_summed_up(tmp_path):
    (tmp_path / "s.f90").write_text(NESTS)
    everything = run(tmp_path, "parallelize", "s.f90", "--target", "omp")
    assert "2 loops marked, 1 left for --reassociate, 1 serial" in everything.stderr
    assert "s.f90:12: left serial: a is written on line 13" in everything.stderr
    one = run(tmp_path, "parallelize", "s.f90", "--target", "omp", "--line", "15")
    assert one.stdout.count("!$omp parallel do") == 1
    assert "!$omp parallel do\n do i = 1, n\n   a(i) = 0" in one.stdout
    missed = run(tmp_path, "parallelize", "s.f90", "--target", "omp", "--line", "16")
    assert missed.returncode == 2
    assert "7, 8, 12, 15" in missed.stderr


def test_a_dependence_has_both_lines_its_variable_and_its_distance(tmp_path):
    (tmp_path / "s.f90").write_text(routine("do i = 3, n\n t = a(i - 2)\n a(i) = t\nend do"))
    (loop,) = json.loads(run(tmp_path, "loops", "s.f90", "--format", "json").stdout)["loops"]
    (reason,) = loop["reasons"]
    assert (loop["line"], loop["parallel"], loop["clauses"]) == (7, False, [])
    assert (reason["kind"], reason["variable"], reason["distance"]) == ("flow", "a", 2)
    assert (reason["line"], reason["other"]["line"]) == (9, 8)


def test_workers_give_the_verdicts_of_one_process(tmp_path):
    for number in range(3):
        (tmp_path / f"s{number}.f90").write_text(NESTS.replace(" s(", f" s{number}("))
    found = [
        fortflow.verdicts(fortflow.Project(tmp_path, jobs=jobs, cache=False, config=False))
        for jobs in (1, 2)
    ]
    chosen = fortflow.verdicts(fortflow.Project(tmp_path, cache=False, config=False).routines)
    assert len(chosen) == 12
    assert found[0] == found[1] == chosen


def test_bad_requests_are_errors(tmp_path):
    (tmp_path / "s.f90").write_text(NESTS)
    project = fortflow.Project(tmp_path, jobs=1, cache=False, config=False)
    with pytest.raises(fortflow.InputError, match="no target"):
        fortflow.parallelize(project, "cuda")
    with pytest.raises(fortflow.InputError, match="asynchronous"):
        fortflow.parallelize(project, "omp", asynchronous=True)
    with pytest.raises(TypeError):
        fortflow.parallelize(["s"])


@pytest.mark.parametrize("target", ["omp", "omp-target", "acc"])
@pytest.mark.parametrize("before", ["", "subroutine other\nend\n"])
def test_a_main_program_may_begin_with_its_loop(tmp_path, target, before):
    text = f"{before}do i = 1, 100000\n k = k + i/1000\nend do\nprint *, k\nend\n"
    after = marked(tmp_path, text, target=target)
    assert after.startswith(f"{before}!$")
    assert marked(tmp_path, after, target=target) == after
