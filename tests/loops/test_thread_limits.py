"""What the compiler, cpp and a thread's stack allow a directive for threads."""

import json
import os
import subprocess
from textwrap import dedent

import pytest

import fortflow
from fortflow.api.parallel import Settings, parallelised
from fortflow.project.assertions import Asserted

LOOP = "do i = 1, n\n a(i) = 0\nend do\n"
ARGUMENTS = "integer, intent(in) :: n\nreal, intent(inout) :: a(n)\n"
LAST = "subroutine s(a, n, at)\ninteger a(n), at\ndo i = 1, n\n if (a(i) < 0) at = i\nend do\nend\n"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Return a function that rewrites s.F90, and gives its text and the codes of what is left."""
    monkeypatch.chdir(tmp_path)

    def run(text, commands=None, **others):
        for name, each in {"s": text, **others}.items():
            (tmp_path / f"{name}.F90").write_text(dedent(each))
        if commands:
            entries = [
                {"directory": str(tmp_path), "file": f"{n}.F90", "command": f"{c} -c {n}.F90"}
                for n, c in commands.items()
            ]
            (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
        project = fortflow.Project(tmp_path, jobs=1, cache=False)
        change, _, left, _ = parallelised(
            project, Settings("omp", True, Asserted(), True, False, True)
        )
        project.apply(change).write()
        return (tmp_path / "s.F90").read_text(), [each.code for each in left]

    return run


def printed(gfortran, *flags):
    subprocess.run([gfortran, *flags, "s.F90", "-o", "program"], check=True)
    team = os.environ | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    return subprocess.check_output(["./program"], env=team, text=True)


def check_threaded(plan, gfortran, text, clauses, *configurations):
    with open("s.F90", "w") as file:
        file.write(dedent(text))
    before = [printed(gfortran, *flags) for flags in configurations]
    after, _ = plan(text)
    assert f"!$omp parallel do{clauses}\n" in after.lower()
    assert [printed(gfortran, "-fopenmp", *flags) for flags in configurations] == before


@pytest.mark.parametrize(
    "header",
    [
        "#ifdef D\n#define P pure\n#else\n#define P\n#endif\nP subroutine s(a, n)",
        "#ifdef D\npure &\n#endif\nsubroutine s(a, n)",
        "#ifdef D\npure subroutine s(a, n)\n#else\nsubroutine s(a, n)\n#endif",
    ],
)
def test_a_routine_that_is_sometimes_pure_gets_no_directive(plan, header):
    assert plan(f"{header}\n{ARGUMENTS}{LOOP}end\n")[1] == ["pure"]


@pytest.mark.parametrize(
    ("mark", "left"),
    [("acc routine seq", ["marked"]), ("omp declare simd", ["marked"]), ("omp declare target", [])],
)
def test_a_routine_that_may_start_no_threads(plan, mark, left):
    assert plan(f"subroutine s(a, n)\n!${mark}\n{ARGUMENTS}{LOOP}end\n")[1] == left


def test_a_callees_directive_may_be_made_by_a_macro(plan):
    text = """\
        #ifdef _OPENMP
        #define PAR !$omp
        #else
        #define PAR !!!
        #endif
        subroutine f(x)
          x = 1
          PAR barrier
        end
        subroutine s(a, n)
          real :: a(n)
          do i = 1, n
            call f(a(i))
          end do
        end
    """
    assert plan(text)[1] == ["directive-in-callee"]


@pytest.mark.parametrize(("compiler", "left"), [("gfortran", []), ("flang", ["clause"])])
def test_a_conditional_last_value_needs_a_compiler_that_has_it(plan, compiler, left):
    assert plan(LAST, {"s": f"{compiler} -fopenmp"})[1] == left


@pytest.mark.parametrize(
    ("commands", "left"),
    [(None, ["length"]), ({"s": "gfortran"}, ["length"]), ({"s": "flang"}, [])],
)
def test_gfortran_cannot_share_a_string_of_deferred_length(plan, commands, left):
    text = "character(:), allocatable :: name\ninteger k(5)\nname = 'ozone'\n"
    text += "do i = 1, len(name)\n k(i) = iachar(name(i:i))\nend do\n"
    text += "do i = 1, len(name)\n k(i) = k(i) + 1\nend do\nprint *, k\nend\n"
    assert plan(text, commands)[1] == left


@pytest.mark.parametrize(("attribute", "left"), [(", allocatable", ["length"]), ("", [])])
def test_nor_an_allocatable_string_whose_length_is_computed(plan, attribute, left):
    text = f"subroutine s(n, k)\ncharacter(n){attribute} :: name\ninteger k(5)\nname = 'ozone'\n"
    assert plan(text + "do i = 1, 5\n k(i) = iachar(name(i:i))\nend do\nend\n")[1] == left


def test_nor_a_structure_with_a_deferred_parameter(plan):
    text = "type vector(n)\ninteger, len :: n\ninteger :: v(n)\nend type\n"
    text += "type(vector(n=:)), allocatable :: x\nallocate (vector(12) :: x)\n"
    assert plan(text + "do i = 1, 12\n x%v(i) = i\nend do\nend\n")[1] == ["length"]


def test_an_assignment_may_vary(plan, gfortran):
    text = """\
        #ifdef D
        #define GAIN 3
        #define WHICH extra
        #define BACK 1
        #else
        #define GAIN 4
        #define WHICH s
        #define BACK 0
        #endif
        program p
          implicit none
          integer :: a(999), s, i
        #ifdef D
          integer :: extra
        #endif
          do i = 1, 999
            s = i
            s = GAIN*s
            a(i) = s
          end do
          do i = 1, 999
            s = i
            WHICH = 2
            a(i) = a(i) + s
          end do
          do i = 2, 999
            s = i
            s = s + a(i - BACK)
            a(i) = mod(s, 77)
          end do
          print *, sum(a)
        end
    """
    check_threaded(plan, gfortran, text, " private(s)", [], ["-DD"])
    with open("s.F90") as file:
        assert file.read().count("!$omp parallel do") == 1


def test_cpp_leaves_the_words_of_a_directive_alone(plan, gfortran):
    text = """\
        #define PRIVATE
        PROGRAM P
          REAL :: A(99)
        #if defined(PARALLEL) && defined(OMP)
          PRINT *, 'both'
        #endif
          DO I = 1, 99
            T = I
            A(I) = T
          END DO
          PRINT *, SUM(A)
        END
    """
    check_threaded(plan, gfortran, text, " private(t)", [], ["-DPARALLEL", "-DOMP"])
    with open("s.F90") as file:
        assert "!$omp parallel DO private(T)" in file.read()


def test_an_inner_simd_reduction_leaves_its_variable_private(plan, gfortran):
    text = """\
        program p
          integer :: a(50, 999), b(999), total
          a = 3
          do j = 1, 999
            total = j
            !$omp simd reduction(+: total)
            do i = 1, 50
              total = total + a(i, j)
            end do
            b(j) = total
          end do
          print *, sum(b)
        end
    """
    check_threaded(plan, gfortran, text, " private(total, i)", [])


def test_a_callee_may_have_branches(plan, gfortran):
    text = """\
        subroutine f(k, i)
        #ifdef D
          k = 2*i
        #else
          k = i
        #endif
        end
        program p
          integer :: a(999)
          do i = 1, 999
            call f(a(i), i)
          end do
          print *, sum(a)
        end
    """
    check_threaded(plan, gfortran, text, "", [], ["-DD"])


@pytest.mark.parametrize("test", ["ifdef", "ifndef"])
def test_arrays_that_are_sometimes_allocatable_are_shared_and_not_copied(plan, gfortran, test):
    text = f"""\
        #{test} D
        #define HEAP , allocatable
        #define SIZE :
        #else
        #define HEAP
        #define SIZE 999
        #endif
        program p
          type grid
            integer HEAP :: area(SIZE)
          end type
          type(grid) :: g
          integer HEAP :: w(SIZE)
          integer :: a(999)
        #{test} D
          allocate (g%area(999), w(999))
        #endif
          do i = 1, 999
            g%area(i) = i
          end do
          do i = 1, 999
            w = g%area + i
            a(i) = w(i)
          end do
          do i = 2, 999
            g%area(i) = g%area(i - 1) + a(i)
          end do
          print *, g%area(999)
        end
    """
    check_threaded(plan, gfortran, text, "", [], ["-DD"])
    with open("s.F90") as file:
        assert file.read().count("!$omp parallel do") == 1


def test_a_missing_module_hides_no_maximum(plan):
    text = "subroutine s(a, n, m)\nuse absent\ninteger a(n), m, i\ndo i = 1, n\n"
    assert "reduction(max: m)" in plan(text + " m = max(m, a(i))\nend do\nend\n")[0]


def scratch(size):
    loop = "do j = 1, 4\n work = j\n total(j) = sum(work)\nend do"
    return f"subroutine s(total, n)\nreal :: total(4), work({size})\n{loop}\nend\n"


@pytest.mark.parametrize(("count", "left"), [(1000, []), (1000000, ["stack"])])
def test_callers_show_the_size_of_a_copy(plan, count, left):
    between = "recursive subroutine t(m, x)\nreal x(4)\ncall s(x, 2*m)\n"
    between += "if (m > 9) call t(m - 1, x)\nend\n"
    main = f"real x(4)\nk = {count}\ncall t(k, x)\nend\n"
    assert plan(scratch("0:n"), between=between, main=main)[1] == left


@pytest.mark.parametrize(("count", "left"), [(400000, []), (4000000, ["stack"])])
def test_a_size_that_varies_counts_as_the_given_one(plan, count, left):
    assert plan(f"#ifndef N\n#define N {count}\n#endif\n" + scratch("N"))[1] == left


@pytest.mark.parametrize(("count", "left"), [(500, []), (500000, ["stack"])])
@pytest.mark.parametrize(
    "body",
    [
        "own = model\ntotal(j) = sum(own%rows(2)%cells)",
        "block\ntype(grid) inner\ninner = model\ntotal(j) = inner%rows(1)%cells(j)\nend block",
        "total(j) = corner(j)",
    ],
)
def test_a_structure_counts_with_all_that_is_stored_in_it(plan, body, count, left):
    text = f"""
        module m
        type row
          real cells({count})
        end type
        type grid
          type(row) rows(2)
        end type
        type(grid) model
        contains
        real function corner(j)
          type(grid) scratch
          scratch%rows(1)%cells = j
          corner = scratch%rows(1)%cells(1)
        end
        subroutine s(total)
          real total(4)
          type(grid) own
          do j = 1, 4
        {body}
          end do
        end
        end
        """
    assert plan(text)[1] == left


CALLER = "subroutine s(a, n)\nreal a(n)\ndo i = 1, n\n call f(a(i))\nend do\nend\n"


@pytest.mark.parametrize(
    ("declaration", "command", "left"),
    [
        ("real w(4000000)", "gfortran -fopenmp", ["stack"]),
        ("real w(40000)", "gfortran -fopenmp", []),
        ("real w(40000)", "gfortran", ["static-local"]),
        ("real w(40)", "gfortran", []),
        ("real w(40)", "ifx", ["static-local"]),
    ],
)
def test_each_thread_needs_its_own_locals_of_a_callee(plan, declaration, command, left):
    callee = f"subroutine f(x)\n{declaration}\nw = x\nx = sum(w)\nend\n"
    assert plan(CALLER, {"s": "gfortran -fopenmp", "f": command}, f=callee)[1] == left


CALLING = f"subroutine s(a, n)\n{{}}{ARGUMENTS}do i = 1, n\n{{}}\nend do\nend\n"
SCALE = "subroutine scale(x)\nw = x\nx = w*w\nend subroutine\n"


@pytest.mark.parametrize(
    ("stub", "use"), [(SCALE, ""), (f"module lib\ncontains\n{SCALE}end\n", "use lib\n")]
)
def test_a_stub_says_nothing_of_the_library_that_it_stands_for(plan, stub, use):
    guarded = "#ifndef HAVE_LIB\n{}\n#endif\n".format
    call = "call scale(a(i))"
    assert plan(CALLING.format(use, call), stub=guarded(stub))[1] == ["cpp-branches"]
    assert plan(CALLING.format(guarded(use), guarded(call)), stub=guarded(stub))[1] == []


def test_one_of_two_builds_has_static_locals(plan, tmp_path):
    entries = [
        {"directory": str(tmp_path), "file": "s.F90", "command": f"gfortran {flag} -c s.F90"}
        for flag in ("", "-fno-automatic")
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    assert plan(SCALE + CALLING.format("", "call scale(a(i))"))[1] == ["serial"]


@pytest.mark.parametrize(("size", "left"), [(4000, []), (4000000, ["stack"])])
def test_a_threadprivate_workspace_is_taken_from_each_stack(plan, size, left):
    callee = f"subroutine f(x)\nreal, save :: w({size})\nw = x\nx = sum(w)\nend\n"
    loop = "subroutine s(a)\nreal a(9)\ndo i = 1, 9\n call f(a(i))\nend do\nend\n"
    after, codes = plan(callee + loop)
    assert (codes, "threadprivate(w)" in after) == (left, not left)


@pytest.mark.parametrize(
    ("use", "left"), [("b", ["serial"]), ("a\nuse b, only: g", ["serial"]), ("a", [])]
)
def test_a_namelist_of_a_used_module_bars_a_clause(plan, use, left):
    loop = f"subroutine s(v)\nuse {use}\nreal v(9)\ndo i = 1, 9\n x = i\n v(i) = x\nend do\nend\n"
    group = "module b\nuse a\nnamelist /g/ x\nend\n"
    assert plan(loop, a="module a\nreal x\nend\n", b=group)[1] == left


WORKSPACE = """module m
real, allocatable, private :: w(:)
contains
subroutine start
  allocate(w(9))
end subroutine
subroutine f(x)
  w(:) = x
  x = sum(w)
end subroutine
subroutine s(a)
  real a(9)
  do i = 1, 9
    call f(a(i))
  end do
end subroutine
end
"""


@pytest.mark.parametrize(("call", "left"), [("call start", ["serial"]), ("continue", [])])
def test_another_team_would_lack_the_allocation_of_a_workspace(plan, call, left):
    team = f"!$omp parallel\n!$omp single\n{call}\n!$omp end single\n!$omp end parallel"
    assert plan(WORKSPACE, t=f"subroutine t\nuse m\n{team}\nend\n")[1] == left


@pytest.mark.parametrize(
    ("other", "clause"),
    [
        ("include 'gone.h'\nx = 1", "private(w)"),
        ("x = 1\ninclude 'gone.h'", "lastprivate(w)"),
        ("include 'gone.h'", "lastprivate(w)"),
    ],
)
def test_missing_statements_may_read_a_private_variable(plan, other, clause):
    loop = "subroutine s(a)\nreal a(9)\ndo i = 1, 9\n w = i\n a(i) = w\nend do\nend subroutine"
    text = f"module m\nreal, private :: w\ncontains\nsubroutine f\n{other}\nend subroutine\n"
    assert f"parallel do {clause}" in plan(f"{text}{loop}\nend\n")[0]


SCRATCH = "subroutine fill\ndo i = 1, 20\n k = i\n a(i) = k\nend do\nend subroutine\n"


@pytest.mark.parametrize(("actual", "clause"), [("k", "lastprivate"), ("other", "private")])
def test_a_private_variable_may_be_read_through_a_dummy(plan, gfortran, actual, clause):
    text = (
        "module m\nprivate\npublic run\ninteger k, other, a(20)\ncontains\n"
        f"subroutine run\ncall show({actual})\nend subroutine\n"
        "subroutine show(n)\nn = 0\ncall fill\nprint *, n\nend subroutine\n"
        f"{SCRATCH}end\nuse m\ncall run\nend\n"
    )
    check_threaded(plan, gfortran, text, f" {clause}(k)", [])


def test_nor_is_such_a_workspace_given_to_each_thread(plan):
    text = (
        "module m\nprivate\npublic run\ninteger w(4), a(20)\ncontains\n"
        "subroutine run\ncall show(w)\nend subroutine\n"
        "subroutine show(v)\ninteger v(4)\nv = 0\ndo i = 1, 20\n call one(i)\nend do\n"
        "print *, v\nend subroutine\n"
        "subroutine one(i)\nw = i\na(i) = sum(w)\nend subroutine\nend\n"
    )
    assert plan(text) == (text, ["serial"])


@pytest.mark.parametrize("size", ["k", "count()"])
@pytest.mark.parametrize("is_local", [False, True])
def test_an_interface_body_may_read_a_private_variable(plan, size, is_local):
    body = f"interface\nfunction f()\nimport\ninteger f({size})\nend function\nend interface\n"
    text = (
        f"module m\nprivate\npublic run\ninteger k, a(20)\n{body * (not is_local)}contains\n"
        "pure integer function count()\ncount = k\nend function\n"
        f"subroutine run\n{body * is_local}call fill\nprint *, size(f())\nend subroutine\n"
        f"{SCRATCH}end\n"
    )
    function = "function f()\ninteger f(20)\nf = 0\nend\n"
    assert "lastprivate(k)" in plan(text, f=function)[0]


def test_a_step_that_no_default_integer_holds_is_not_linear(plan):
    loop = "do i = 1, 9\n k = k + 3000000000_8\n a(i) = k\nend do\n"
    assert plan(f"subroutine s(a, k)\ninteger(8) a(9), k\n{loop}end\n")[1] == ["serial"]


@pytest.mark.parametrize(
    ("shape", "work", "left"), [("(2)", "b(2) = b(1)", ["serial"]), ("", "b = 1", [])]
)
@pytest.mark.parametrize("is_apart", [False, True])
def test_a_scalar_dummy_may_go_on_to_an_array(plan, shape, work, left, is_apart):
    text = "subroutine s(a)\nreal a(99)\ndo i = 1, 9\n call outer(a(i))\nend do\nend\n"
    wrappers = "subroutine outer(b)\ncall inner(b)\nend\nsubroutine inner(b)\ncall work(b)\nend\n"
    rest = f"{wrappers}subroutine work(b)\nreal b{shape}\n{work}\nend\n"
    assert (plan(text, rest=rest) if is_apart else plan(text + rest))[1] == left
