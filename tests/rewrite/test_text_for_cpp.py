"""Text that moves into a preprocessed file, or within one, still reads the same after cpp."""

import subprocess

import pytest

import fortflow

USER = "module u\nuse a\nuse b\ncontains\nsubroutine go(k)\n{}\nend subroutine\nend module\n"
MAIN = "use u\nk = 1\ncall go(k)\nprint *, k\nend\n"
BOTH = "call s(k)\ncall t(k)"


def library(module, name, body):
    return f"module {module}\ncontains\nsubroutine {name}(k)\n{body}\nend subroutine\nend module\n"


def program(first, second="k = 2*k", calls="call s(k)", suffix=".f90"):
    libraries = {"a" + suffix: library("a", "s", first), "b" + suffix: library("b", "t", second)}
    return libraries | {"main.F90": USER.format(calls) + MAIN}


@pytest.fixture
def refusals(gfortran, tmp_path):
    """Rewrite the calls of `s` and `t`. The program must print as before."""

    def rewrite(how, files, flags=()):
        sources = [tmp_path / name for name in files if not name.endswith(".h")]

        def printed():
            subprocess.run([gfortran, "-w", *flags, *sources], cwd=tmp_path, check=True)
            return subprocess.check_output(tmp_path / "a.out")

        for name, text in files.items():
            (tmp_path / name).write_text(text)
        before = printed()
        project = fortflow.Project(*sources, config=False, cache=False, jobs=1)
        change = how([call for call in project.calls() if call.name in ("s", "t")])
        project.apply(change).write()
        assert printed() == before
        return [each.code for each in change.refusals]

    return rewrite


each_rewrite = pytest.mark.parametrize("how", [fortflow.inline, fortflow.localize])


@each_rewrite
@pytest.mark.parametrize(
    "body",
    [
        "! reads data/*.nc\nk = k + 1\n! and writes */out",
        "k = k + & ! from in/*\n! or old/*\n1 ! or new/*",
        "print 10, 1, 2, 3\n10 format('/*'/i3, &\ni2/*(i4))",
    ],
)
def test_no_c_comment_is_opened(refusals, how, body):
    assert refusals(how, program(body)) == []


@each_rewrite
def test_a_name_that_the_caller_tests_for_may_be_a_macro(refusals, how):
    calls = "call s(k)\n#ifdef DEBUG\nprint *, k\n#endif"
    files = program("integer DEBUG\nDEBUG = 3\nk = DEBUG", calls=calls)
    assert refusals(how, files, ["-DDEBUG"]) == [f"{how.__name__}-cpp"]


HEADED = '#include "w.h"\nk = k + W'


@pytest.mark.parametrize(
    ("header", "second", "codes"),
    [
        ("#define W 3\n", "W = 5\nk = k*W", ["localize-cpp"]),
        ("#ifndef H\n#define H\ninteger, parameter :: W = 3\n#endif\n", HEADED, ["localize-cpp"]),
        ("#ifndef H\n#define H\n#define W 3\n#endif\n", HEADED, []),
        ("#define W 3\n", "k = 2*k", []),
    ],
)
def test_a_header_of_one_copy_changes_no_other(refusals, header, second, codes):
    files = program(HEADED, second, BOTH, ".F90") | {"w.h": header}
    assert refusals(fortflow.localize, files) == codes


def fixed(macro, statement):
    lines = ["subroutine s(k)", statement, "end", "long_name = 1", " " * 20 + "call s(long_name)"]
    lines += ["print *, long_name", "end"]
    return {"main.F": f"#define {macro}\n" + "".join(f"      {line}\n" for line in lines)}


@pytest.mark.parametrize("value", ["10000000", "(100000 + 100000 + 100000 + 100000)"])
def test_a_macro_pushes_no_code_past_column_72(refusals, value):
    assert refusals(fortflow.inline, fixed(f"N {value}", "k = k + k + N/100 + 123")) == []


@pytest.mark.parametrize(
    ("end", "codes"), [("N", ["edit-line-too-long"]), ("/*", ["edit-line-too-long"]), ("M", [])]
)
def test_the_rest_of_a_continued_string_is_not_expanded(refusals, end, codes):
    assert refusals(fortflow.inline, fixed("N 7", f"print *, '{'a' * 48} {end}'")) == codes


def test_a_backslash_may_be_an_escape(refusals):
    files = program("character(3) k\nprint *, k", calls="call s('x\\tyz')")
    assert refusals(fortflow.inline, files, ["-fbackslash"]) == []


@pytest.mark.parametrize(
    "body", ["integer k, t\nt = k + N\nk = t", "integer k\n#ifdef B\nk = F(k) + M\n#endif"]
)
def test_a_macro_is_no_unset_local_and_no_function(refusals, body):
    macro = "#ifdef A\n#define N 1\n#else\n#define N 2\n#endif\n"
    text = macro + library("a", "s", f"implicit none\n{body}") + "use a\nk = 1\ncall s(k)\n"
    files = {"main.F90": text + "print *, k\nend\n"}
    assert refusals(fortflow.inline, files, ["-DB", "-DM=3", "-DF(x)=2*x"]) == []


def test_no_call_goes_where_a_configuration_has_a_mask(tmp_path):
    lines = ["subroutine s(a)", "real a(2)", "#ifdef A", "where (a > 0)", "#endif", "a = 1"]
    (tmp_path / "s.F90").write_text("\n".join([*lines, "#ifdef A", "end where", "#endif", "end"]))
    for defines in ({}, {"A": "1"}):
        project = fortflow.Project(tmp_path, defines=defines, config=False, cache=False)
        change = fortflow.outline(project.routine("s").region(6, 6), "part")
        assert change.refusals and not change


def test_a_range_that_cuts_a_guarded_construct_is_refused(tmp_path):
    lines = ["subroutine s(k)", "k = 1", "#ifdef A", "if (k > 1) then", "#endif", "k = 2"]
    lines += ["#ifdef A", "return", "end if", "#endif", "k = 3", "end"]
    (tmp_path / "s.F90").write_text("\n".join(lines))
    routine = fortflow.Project(tmp_path, config=False, cache=False).routine("s")
    assert fortflow.outline(routine.region(6, 11), "part").refusals


def outlined(folder, lines, number):
    (folder / "s.F90").write_text("\n".join(lines))
    project = fortflow.Project(folder, config=False, cache=False)
    return fortflow.outline(project.routine("s").region(number, number), "part")


def test_a_call_in_a_loop_that_is_concurrent_elsewhere_is_pure(tmp_path):
    lines = ["subroutine s(a)", "real a(2)", "#ifdef A", "do concurrent (i = 1:2)", "#else"]
    lines += ["do i = 1, 2", "#endif", "a(i) = i", "end do", "end"]
    assert "pure subroutine part" in outlined(tmp_path, lines, 8).diff()


def test_a_name_that_is_imported_or_else_implicit_stays(tmp_path):
    lines = ["module a", "integer n", "end", "module b", "contains", "subroutine s()", "!$ use a"]
    lines += ["n = 1", "print *, n", "end subroutine", "end"]
    assert [each.code for each in outlined(tmp_path, lines, 8).refusals] == ["outline-cpp"]


def test_a_comment_mark_that_is_a_macro_gives_way(refusals):
    files = {"a.f": "      subroutine s(k)\nC     more\n      k = 2\n      end\n"}
    files["main.F"] = "#define C 3\n      call s(k)\n      print *, k, C\n      end\n"
    assert refusals(fortflow.inline, files) == []


def test_missing_internal_procedures_may_use_any_local(tmp_path):
    lines = ["subroutine s()", "n = 1", "call inner()", "contains", '#include "inner.h"', "end"]
    assert [each.code for each in outlined(tmp_path, lines, 2).refusals] == ["missing-declaration"]


GENERIC = """\
module a
interface s
module procedure of_integer, of_real
end interface
contains
subroutine of_integer(k)
print *, k
end subroutine
subroutine of_real(x)
print *, x
end subroutine
end module
"""


@pytest.mark.parametrize(
    ("text", "use", "code"),
    [(GENERIC, "use a", "edit-varies"), ("subroutine s(k)\nend\n", "", "localize-arguments")],
)
def test_a_macro_chooses_the_type_of_an_argument(refusals, text, use, code):
    macro = "#ifdef A\n#define VALUE 1.5\n#else\n#define VALUE 1\n#endif\n"
    files = {"a.f90": text, "main.F90": f"{macro}{use}\ncall s(VALUE)\nend\n"}
    assert refusals(fortflow.localize, files, ["-DA"]) == [code]


def test_a_name_that_nothing_sets_may_come_from_a_missing_header(tmp_path):
    change = outlined(tmp_path, ['#include "sizes.h"', "subroutine s(k)", "k = NX", "end"], 3)
    assert change
    assert not [line for line in change.diff().splitlines() if "::" in line and "NX" in line]
