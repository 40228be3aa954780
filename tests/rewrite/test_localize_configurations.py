"""A copy does what its original did in every configuration, and under its new file's build."""

import json

import pytest
from localize_programs import LAYOUTS, Sources

import fortflow

OTHERS = "module a\ninteger :: k = 1\nend module\nmodule b\ninteger :: k = 2\nend module\n"
GO = "use lib, only: f\ncall f()"


def either(one, other):
    return f"#ifdef A\n{one}\n#else\n{other}\n#endif"


def only(text):
    return f"#ifdef A\n{text}\n#endif"


def library(declarations, body, more=""):
    routine = f"subroutine f()\n{body}\nend subroutine"
    return f"{OTHERS}module lib\n{declarations}\ncontains\n{routine}\n{more}\nend module"


def user(body=GO, declarations="implicit none"):
    routine = f"subroutine go()\n{body}\nend subroutine"
    return f"module user\n{declarations}\ncontains\n{routine}\nend module\nuse user\ncall go()\nend"


def localized(folder, texts, layout=LAYOUTS[0]):
    sources = Sources(folder, texts, layout, ".F90")
    flags = [[], ["-DA"], ["-DA", "-DB", "-fopenmp"]]
    sources.configurations = [["-cpp", *each] for each in flags]
    project = sources.project()
    change = fortflow.localize([x for x in project.routine("go").calls() if x.name == "f"])
    assert change.refusals == []
    return sources.check(project, change)


def refusals(folder, texts):
    project = Sources(folder, texts, suffix=".F90").project()
    return [each.code for each in fortflow.localize(project.routine("go").calls()).refusals]


HIDDEN = "implicit none\nprivate\npublic f\n"
KINDS = either("integer, parameter :: wp = 4", "integer, parameter :: wp = 8")
HELPER = "subroutine g()\nprint *, 7\nend subroutine"
LIBRARIES = {
    "a name in an inactive branch": library("integer :: n = 3", only("print *, n")),
    "a guarded variable": library(only("integer :: n = 3"), only("print *, n")),
    "a guarded use": library(f"{only('use a')}\n{HIDDEN}", only("print *, k")),
    "rival uses": library(f"{either('use a', 'use b')}\n{HIDDEN}", "print *, k"),
    "rival uses that are passed on": library(either("use a", "use b"), "print *, k"),
    "rival constants": library(HIDDEN + KINDS, "print *, 1.0_wp / 3"),
    "a guarded constant": library(HIDDEN + only("integer, parameter :: n = 4"), only("print *, n")),
    "a constant of a guarded import": library(
        f"{only('use iso_fortran_env')}\n{HIDDEN}{only('integer, parameter :: n = int64')}",
        only("print *, n"),
    ),
    "a private helper in an inactive branch": library(HIDDEN, only("call g()"), HELPER),
    "a guarded private helper": library(HIDDEN, only("call g()"), only(HELPER)),
    "a name that a module has only sometimes": f"module c\n{only('integer :: n = 5')}\nend\n"
    + library(f"use c\n{HIDDEN}", only("print *, n")),
    "an implicit name in an inactive branch": library("", only("x = 1.5\nprint *, x")),
    "a local that is otherwise implicit": library("", only("integer x") + "\nx = 1.5\nprint *, x"),
    "rival loops": library(
        "integer :: n = 3, m = 2", either("do i = 1, n", "do i = 1, m") + "\nprint *, i\nend do"
    ),
    "loops that a branch opens": library(
        "", f"j = 1\n{only('do j = 1, 2')}\nprint *, j\n{only('end do')}"
    ),
    "a sentinel": library(f"!$ use a\n{HIDDEN}", "!$ print *, k"),
    "a guarded module": "#ifndef C\n"
    + library(HIDDEN + "integer, parameter :: n = 4", "print *, n")
    + "\n#endif",
}


@pytest.mark.parametrize("text", LIBRARIES.values(), ids=list(LIBRARIES))
def test_what_the_routine_needs_in_any_configuration(tmp_path, text):
    assert "subroutine f" in localized(tmp_path, [text, user()])


def test_a_name_in_a_part_of_a_statement(tmp_path):
    text = library(only("integer :: n = 3"), f"print *, 1 &\n{only(', n &')}\n, 2")
    assert only("use lib, only: n") in localized(tmp_path, [text, user()])


def test_rival_constants_share_one_conditional(tmp_path):
    assert KINDS in localized(tmp_path, [LIBRARIES["rival constants"], user()])


def test_a_constant_goes_below_a_line_of_defaults(tmp_path):
    caller = user(declarations="implicit none; private\npublic go")
    assert KINDS in localized(tmp_path, [LIBRARIES["rival constants"], caller])


def test_a_module_that_only_some_builds_have(tmp_path):
    unless = "#ifndef A\n{}\n#endif".format
    text = unless(library("integer :: n = 3", "print *, n"))
    body = unless("use lib, only: f") + "\n" + unless("call f()")
    assert "use lib, only: n" in localized(tmp_path, [text, user(body)])


def test_a_copy_stands_under_the_guard_of_its_import(tmp_path):
    body = "#ifndef A\nuse lib, only: f\n#endif\n#ifndef A\ncall f()\n#endif"
    text = localized(tmp_path, [library("integer :: n = 3", "print *, n"), user(body)])
    assert "#ifndef A\nsubroutine f()" in text


def test_an_inactive_call_keeps_its_routine(tmp_path):
    body = f"{GO}\n{only('call f()')}"
    assert "call f_local()" in localized(tmp_path, [library("", "print *, 1"), user(body)])


def test_a_macro_that_both_files_define_alike(tmp_path):
    macro = either("#define N 1", "#define N 2") + "\n"
    assert "print *, N" in localized(tmp_path, [macro + library("", "print *, N"), macro + user()])


@pytest.mark.parametrize(
    ("mark", "copied"),
    [
        ("!$acc routine(f) seq", "!$acc routine seq"),
        ("!$omp declare target(f)", "declare target\n"),
    ],
)
def test_a_device_directive_of_the_module_goes_along(tmp_path, mark, copied):
    assert copied in localized(tmp_path, [library(mark, "k = 1"), user()])


IEEE = "call ieee_set_rounding_mode(ieee_up)"
REFUSED = [
    ("localize-cpp", library("", "n = 1\nprint *, n"), "#define n m\n" + user()),
    ("localize-cpp", "#define A\n" + library("", only("print *, 1")), user()),
    ("localize-cpp", library(only("integer n"), "n = 1"), user(declarations="integer n")),
    ("localize-implicit", library(only("implicit real(8) (x)"), "x = 1"), user()),
    ("localize-private-name", library("integer, private :: n", only("n = 1")), user()),
    ("localize-state", library("", only("integer :: n = 0\nn = n + 1")), user()),
    ("localize-state", library("", "n = n + 1\nprint *, n"), user()),
    ("localize-state", library("use ieee_arithmetic", IEEE), user()),
    ("localize-cycle", library("", only("use top")), user() + "\nmodule top\nuse user\nend"),
]


@pytest.mark.parametrize(("code", "text", "caller"), REFUSED)
def test_refusal(tmp_path, code, text, caller):
    assert refusals(tmp_path, [text, caller]) == [code]


@pytest.mark.parametrize(
    ("theirs", "ours", "body", "codes"),
    [
        ("-fno-automatic", "-fno-automatic", "n = 1\nprint *, n", []),
        ("-fno-automatic", "-fno-automatic", "n = n + 1", ["localize-state"]),
        ("", "-fno-automatic", "n = 1\nprint *, n", ["localize-build"]),
        ("-finit-local-zero", "", "n = n + 1\nprint *, n", ["localize-build"]),
        ("-fopenmp", "", "!$ print *, 1", ["localize-build"]),
        ("-fopenmp", "", "print *, 1", []),
        ("", "-fno-realloc-lhs", "real, allocatable :: x(:)\nx = [1.]", ["localize-build"]),
        ("-DN=1", "-DN=2", "print *, N", ["localize-cpp"]),
    ],
)
def test_the_builds_of_the_two_files(tmp_path, theirs, ours, body, codes):
    paths = Sources(tmp_path, [library("", body), user()], suffix=".F90").paths
    entries = [
        {"directory": str(tmp_path), "file": str(path), "command": f"gfortran {flags} -c {path}"}
        for path, flags in zip(paths, [theirs, ours], strict=True)
    ]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    project = fortflow.Project(tmp_path, jobs=1, cache=False)
    change = fortflow.localize(project.routine("go").calls())
    assert [each.code for each in change.refusals] == codes
    assert bool(change) == (not codes)


def test_removal_takes_guarded_entries_and_the_routines_own_directive(tmp_path):
    text = library(only("public f"), only("print *, 1")).replace(
        "contains\n", "contains\n!DIR$ ATTRIBUTES FORCEINLINE :: f\n"
    )
    sources = Sources(tmp_path, [text, user(only("use lib, only: f"))], suffix=".F90")
    sources.configurations = [[], ["-DA"]]
    project = sources.project()
    assert "only: f" not in sources.check(project, fortflow.remove(project.routine("f")))
    assert "FORCEINLINE" not in sources.paths[0].read_text()
