"""Reading all the configurations of a file at once."""

import pytest
from source_reading import failure, read

from fortflow.source.branches import cover, excludes, implies
from fortflow.source.lines import INACTIVE, OPENMP, VARIES, VENDOR


def every(text, path="a.F90", files=None, **options):
    return read(text, path, files, every_branch=True, **options)


def shown(text, path="a.F90", files=None, **options):
    """`-` marks what is inactive and `~` what varies. Other readings follow a bar."""
    return [
        "-" * bool(line.flags & INACTIVE)
        + "~" * bool(line.flags & VARIES)
        + " | ".join([line.text, *("; ".join(o.text for o in row) for row in line.others or [])])
        for line in every(text, path, files, **options).lines
    ]


def test_every_branch_comes_in_order():
    text = "a\n#if A\nb\n#elif B\nc\n#ifdef C\nd\n#endif\n#else\ne\n#endif\nf\n"
    assert shown(text) == ["a", "-b", "-c", "-d", "e", "f"]
    assert shown(text, defines={"B": "1"}) == ["a", "-b", "c", "-d", "-e", "f"]


def test_guards_know_each_other():
    text = "#ifdef A\na\n#else\nb\n#endif\n#if !defined(A)\nc\n#if B\nd\n#endif\n#endif\n"
    a, b, c, d = [line.branch for line in every(text).lines]
    assert implies(b, c) and implies(d, b) and not implies(c, d) and not implies(None, a)
    assert excludes(a, d) and not excludes(b, d)
    assert cover([a, b], None) and cover([a, c], None) and not cover([a, d], None)


def test_a_new_definition_parts_equal_tests():
    a, b = every("#ifdef A\na\n#endif\n#undef A\n#ifdef A\nb\n#endif\n").lines
    assert not implies(a.branch, b.branch)


def test_a_branch_with_an_error_is_no_configuration():
    lines = every("#if !A\na\n#elif B\nb\n#else\n#error no\nc\n#endif\n").lines
    assert [line.text for line in lines] == ["a", "b"]
    assert cover([line.branch for line in lines], None)


@pytest.mark.parametrize(
    ("definitions", "expected"),
    [
        ("#define N 1\n", "x = 1"),
        ("#define N 1\n#undef N\n#define N 2\n", "x = 2"),
        ("#ifdef A\n#define N 1\n#else\n#define N 2\n#endif\n", "~x = 2 | x = 1"),
        ("#ifdef A\n#define N 1\n#else\n#define N 1\n#endif\n", "x = 1"),
        ("#ifdef A\n#define N 1\n#endif\n", "~x = N | x = 1"),
        ("#ifndef N\n#define N 0\n#endif\n", "~x = 0 | x = 1"),
        ("#ifndef N\n#define N y\n#endif\n", "~x = y"),
        ("#define N M\n#if A\n#define M 1\n#else\n#define M 2\n#endif\n", "~x = 2 | x = 1"),
    ],
)
def test_a_macro_has_each_of_its_definitions(definitions, expected):
    assert shown(definitions + "x = N\ny = 0\n") == [expected, "y = 0"]


def test_a_use_under_the_guard_of_its_definition_does_not_vary():
    assert shown("#ifdef A\n#define N 1\n#endif\n#ifdef A\nx = N\n#endif\n") == ["-x = 1"]


def test_a_macro_within_another_has_each_of_its_definitions_in_each():
    outer = "#if A\n#define S(v) continue\n#else\n#define S(v) v = 1\n#endif\n"
    inner = "#if B\n#define V a\n#else\n#define V b\n#endif\n"
    assert shown(f"{outer}{inner}S(V)\n") == ["~b = 1 | continue | a = 1"]


def test_a_macro_that_only_the_build_defines():
    assert shown("#ifdef N\nx = N\n#endif\n#ifdef _V\ny = _V\n#endif\n") == ["-~x = N", "-~y = 0"]


def test_a_macro_may_give_no_statement():
    text = "#ifdef A\n#define T(v) n = v; m = v\n#else\n#define T(v)\n#endif\nT(1)\n"
    assert shown(text) == ["-~n = 1", "-~m = 1"]
    assert shown(text, defines={"A": "1"}) == ["~n = 1 | ", "~m = 1"]


def test_a_group_inside_a_statement():
    text = "call f(a, &\n#if A\nb)\n#elif B\nc)\n#else\nd)\n#endif\nx = 1\n"
    assert shown(text) == ["~call f(a, d) | call f(a, b) | call f(a, c)", "x = 1"]


def test_nested_groups_inside_a_statement():
    text = "x = a &\n#if A\n+ b &\n#if B\n+ c &\n#endif\n#endif\n+ d\n"
    assert shown(text) == ["~x = a + d | x = a + b + d | x = a + b + c + d"]


def test_a_group_that_ends_a_fixed_form_statement():
    text = "      x = a\n#ifdef A\n     & + b\n#endif\n      y = 1\n"
    assert shown(text, "a.F") == ["~x=a | x=a+b", "y=1"]


def test_a_group_inside_the_arguments_of_a_macro():
    text = "#define F(a, b) a + b\nx = F(1, &\n#ifdef A\n2)\n#else\n3)\n#endif\n"
    assert shown(text) == ["~x = 1 + 3 | x = 1 + 2"]


def test_too_many_readings_are_an_error():
    arms = "".join(f"#elif A == {n}\n{n})\n" for n in range(70))
    text = f"call f( &\n#if 1\n0)\n{arms}#endif\n"
    assert "64 readings" in failure(text, every_branch=True)[2]


def test_inactive_text_raises_nothing_and_warns_of_nothing():
    text = "#define F(a) a\n#if 0\n#if +\n#endif\nx = F(1, 2)\n#include 'no.h'\n#warning\n#endif\n"
    source = every(text)
    assert [line.text for line in source.lines] == ["x = F(1, 2)", "no.h"]
    assert source.warnings == []


def test_an_include_guard_is_no_branch():
    files = {"a.h": "#ifndef A_H\n#define A_H\ninteger :: n\n#endif\n"}
    lines = every('#include "a.h"\n#include "a.h"\n', files=files).lines
    assert [(line.text, line.branch) for line in lines] == [("integer :: n", None)]
    text = '#ifdef B\n#include "a.h"\n#else\n#include "a.h"\n#endif\n'
    assert shown(text, files=files) == ["-integer :: n", "integer :: n"]


def test_code_past_column_72():
    text = "      x = a".ljust(72) + "+ b\n"
    assert shown(text, "a.f") == ["~x=a | x=a+b"]
    assert "column 72" in read(text, "a.f").warnings[0].message
    assert shown(text, "a.f", line_length=72) == ["x=a"]


@pytest.mark.parametrize("tail", ["ABC00010", "MOD1", "! why", "&", "  \r"])
def test_other_text_past_column_72(tail):
    source = every("      x = a".ljust(72) + tail + "\n", "a.f")
    assert source.has_one_reading() and not source.warnings


def test_lines_that_only_some_compilers_read():
    assert shown("      x = 1\nD     y = 2\n", "a.f") == ["x=1", "-~y=2"]
    assert shown("!@acc y = 2\n") == ["-~y = 2"]
    text = "!DEC$ IF DEFINED(A)\nx = 1\n!DEC$ ELSE\nx = 2\n!DEC$ ENDIF\ny = 1\n"
    assert [each for each in shown(text) if "$" not in each] == ["~x = 1", "~x = 2", "y = 1"]


@pytest.mark.parametrize(
    ("row", "path", "text"),
    [
        ("  !DIR$ IVDEP", "a.f90", "DIR$ IVDEP"),
        ("!$cuf kernel &\n!$cuf do", "a.f90", "$cuf kernel do"),
        ("!OCL NOVREC", "a.f90", "OCL NOVREC"),
        ("CDEC$ UNROLL", "a.f", "DEC$ UNROLL"),
        ("      !GCC$ ivdep", "a.f", "GCC$ ivdep"),
    ],
)
def test_vendor_directives(row, path, text):
    assert [(line.text, line.flags) for line in every(row + "\n", path).lines] == [(text, VENDOR)]
    assert read(row + "\n", path).lines == []
    assert not read(row + "\n", path).has_one_reading()


@pytest.mark.parametrize("row", ["!$Id: a.f90 1 $", "!$$$ documentation", "! costs 3$"])
def test_comments_that_look_like_directives(row):
    assert every(row + "\n").lines == []


def test_sentinels_from_macros():
    text = "#ifdef _OPENMP\n#define P !$omp\n#else\n#define P !\n#endif\nP do &\nP & nowait\n"
    (line,) = every(text).lines
    assert (line.text.split(), line.flags) == (["do", "nowait"], OPENMP | INACTIVE | VARIES)
    assert [e.flags for e in read("#define P $omp barrier\n!P\n").lines] == [OPENMP]


def test_directives_in_capitals():
    assert shown("#IFDEF A\na\n#ELSE\nb\n#ENDIF\n") == ["-a", "b"]


def test_an_empty_comment_pastes_a_macro():
    assert shown("#define P sp\ncall a_/**/P/**/x\n") == ["call a_spx"]


def test_a_line_for_another_preprocessor_stays():
    assert shown("#:if A\nx = 1\n#:endif\n") == ["#:if A", "x = 1", "#:endif"]
