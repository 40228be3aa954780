"""A recipe's specification statements land where they may stand, or are refused."""

import subprocess
from pathlib import Path

import pytest
from engine_files import in_an_empty_folder, project_of, statement  # noqa: F401

import fortflow

MODULES = "module m|real a, b|end|module n|real a|end|"
ROUTINE = "subroutine s(x)|use m, only: a|implicit none|real x|x = 1|x = 2|end"


def opened(text, name="a.F90"):
    return project_of({name: (MODULES + text).replace("|", "\n") + "\n"})


@pytest.fixture
def result(gfortran):
    def result(project, change):
        assert change.refusals == []
        project.apply(change).write()
        for macro in ("-DA", "-DB"):
            subprocess.run([gfortran, "-fsyntax-only", "-fopenmp", macro, "a.F90"], check=True)
        lines = Path("a.F90").read_text().splitlines()
        return "|".join(line.strip() for line in lines).removeprefix(MODULES)

    return result


def anchor(project, text):
    """A name stands for the declaration of an array."""
    if text.isidentifier() and text != "block":
        return project.routine("s").declaration(text)[0].statement
    return statement(project, text)


@pytest.mark.parametrize(
    ("before", "wanted", "method", "text", "after"),
    [
        (
            ROUTINE,
            "x = 2",
            "insert_before",
            "use m, only: b|! its own|real :: y|y = b",
            "subroutine s(x)|use m, only: a|use m, only: b|implicit none|real x|! its own|"
            "real :: y|x = 1|y = b|x = 2|end",
        ),
        (ROUTINE, "x = 1", "insert_after", "use m, only: a", ROUTINE),
        (
            "subroutine s|real x|x = 1|end",
            "x = 1",
            "replace",
            "implicit none|type t|real c|end type|real, save :: y|!$omp threadprivate(y)",
            "subroutine s|implicit none|real x|type t|real c|end type|real, save :: y|"
            "!$omp threadprivate(y)|end",
        ),
        (
            "subroutine s(k)|real v(k)|real w|w = 1|end",
            "v",
            "insert_after",
            "use m|real y|y = a",
            "subroutine s(k)|use m|real v(k)|real y|real w|y = a|w = 1|end",
        ),
        (
            "subroutine s(k)|real v(k)|end",
            "v",
            "replace",
            "real(8) v(k)",
            "subroutine s(k)|real(8) v(k)|end",
        ),
        (
            "subroutine s|f(x) = x|g(x) = x|y = g(f(1.))|end",
            "f(x) = x",
            "insert_after",
            "h(x) = x|y = 0",
            "subroutine s|f(x) = x|h(x) = x|g(x) = x|y = 0|y = g(f(1.))|end",
        ),
        (
            "subroutine s|real y|block|real z|z = 1|end block|end",
            "z = 1",
            "insert_after",
            "integer y|y = 2",
            "subroutine s|real y|block|real z|integer y|z = 1|y = 2|end block|end",
        ),
        (
            "subroutine s|block|real z|end block|end",
            "block",
            "insert_after",
            "z = 1",
            "subroutine s|block|real z|z = 1|end block|end",
        ),
        (
            "subroutine s|block|end block|end",
            "end block",
            "insert_after",
            "real y",
            "subroutine s|real y|block|end block|end",
        ),
        (
            "subroutine s|x = 1|#ifndef B|x = 2|#endif|end",
            "x = 2",
            "insert_after",
            "use m",
            "subroutine s|#ifndef B|use m|#endif|x = 1|#ifndef B|x = 2|#endif|end",
        ),
        (
            "subroutine s|x = 1|end",
            "x = 1",
            "insert_after",
            "#ifdef A|real y|#else|integer y|#endif|!$ use m|y = 1",
            "subroutine s|!$ use m|#ifdef A|real y|#else|integer y|#endif|x = 1|y = 1|end",
        ),
        (
            "subroutine s|if (x > 0) x = 1|end",
            "x = 1",
            "insert_before",
            "real y",
            "subroutine s|real y|if (x > 0) x = 1|end",
        ),
    ],
)
def test_each_statement_goes_to_its_part(before, wanted, method, text, after, result):
    project = opened(before)

    change = getattr(anchor(project, wanted), method)(text.replace("|", "\n"))

    assert result(project, change) == after


def test_what_many_insertions_declare_is_declared_once_for_all_of_them(result):
    project = opened("subroutine s|#ifndef A|x = 1|#endif|#ifndef B|x = 2|#endif|end")
    stmts = project.routine("s").statements

    change = sum(each.insert_after("use m\nlogical t\nt = a > 0") for each in stmts)

    assert result(project, change).startswith("subroutine s|use m|logical t|#ifndef A|x = 1|t =")


@pytest.mark.parametrize(
    ("before", "text", "code"),
    [
        (ROUTINE, "integer x", "edit-name-taken"),
        (ROUTINE, "integer a", "edit-name-taken"),
        (ROUTINE, "use n, only: a", "edit-name-taken"),
        (ROUTINE, "use m, only: x => b", "edit-name-taken"),
        (ROUTINE, "real y|integer y", "edit-name-taken"),
        (ROUTINE + "|module later|end", "use later", "edit-module-order"),
        (f"module own|contains|{ROUTINE} subroutine|end", "use own", "edit-module-order"),
        ("subroutine s|#ifndef A|implicit none|call t|#endif|x = 2|end", "real y", "edit-no-place"),
    ],
)
def test_a_refusal_leaves_none_of_the_text(before, text, code):
    project = opened(before)

    change = statement(project, "x = 2").insert_before(f"use m|{text}|call t".replace("|", "\n"))

    assert [each.code for each in change.refusals] == [code] and not change


def test_a_recipe_asks_for_names_declarations_and_imports(result):
    project = opened(ROUTINE)
    routine = project.routine("s")
    first, second, label = routine.fresh_name("x"), routine.fresh_name("x"), routine.fresh_label()

    change = routine.declare(f"real :: {first}") + routine.use("n", f"{second} => a")
    change += routine.declare(f"real :: {first}") + routine.use("m", "a")
    change += routine.statements[0].insert_after(f"{label} {first} = {second}")

    assert result(project, change) == (
        "subroutine s(x)|use m, only: a|use n, only: x_2 => a|implicit none|real x|real :: x_1|"
        "x = 1|10 x_1 = x_2|x = 2|end"
    )


def test_a_new_name_of_a_module_is_none_of_its_users(result):
    project = opened("module o|end|subroutine s(x)|use o|end")
    module = project.module("o")

    change = module.declare(f"integer :: {module.fresh_name('x')}")

    assert result(project, change).startswith("module o|integer :: x_1|end|")


def test_one_refused_declaration_leaves_the_others():
    routine = opened(ROUTINE).routine("s")

    change = routine.declare("integer x") + routine.declare("integer k")

    assert len(change.refusals) == 1 and "+integer k\n" in change.diff()


def test_fixed_form_gets_its_margin():
    project = project_of({"a.f": "      SUBROUTINE S\r\n      X = 1\r\n      END\r\n"})

    project.apply(project.routine("s").declare("REAL Y")).write()

    assert Path("a.f").read_bytes().splitlines(True)[1] == b"      REAL Y\r\n"


@pytest.mark.parametrize(
    "ask",
    [
        lambda routine: routine.declare("x = 1"),
        lambda routine: routine.declare("real y y"),
        lambda routine: routine.declare("end\nsubroutine t"),
        lambda routine: routine.use("no name"),
        lambda routine: routine.fresh_name("1x"),
        lambda routine: routine.fresh_name(""),
    ],
)
def test_what_is_no_declaration_or_name_is_an_error_at_once(ask):
    with pytest.raises(fortflow.InputError, match="not a"):
        ask(opened(ROUTINE).routine("s"))
