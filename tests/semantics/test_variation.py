"""What the tree and the scopes of all configurations say."""

import pytest

from fortflow.semantics import symbols as sym
from fortflow.semantics.interfaces import module_interface
from fortflow.semantics.lookup import find
from fortflow.semantics.symbols import Library
from fortflow.semantics.units import declare_file
from fortflow.semantics.variation import is_always_public, is_declared_in, name_varies
from fortflow.source.reader import Options, read_source
from fortflow.syntax.parser import parse
from fortflow.syntax.statements import Do, End

CONFIGURATIONS = pytest.mark.parametrize("defines", [{}, {"A": "1"}], ids=["plain", "A"])


def either(one, other=None):
    return f"#ifdef A\n{one}\n" + (f"#else\n{other}\n" if other else "") + "#endif\n"


def tree_of(text, defines):
    options = Options(defines, every_branch=True)
    return parse(read_source("a.F90", text.encode(), options, lambda _: None).lines)


def scopes_of(text, defines):
    tree, interfaces = tree_of(text, defines), {}
    for unit in tree.units:
        if unit.kind == "module":
            interfaces.setdefault(unit.name.name, []).append(("a", module_interface(tree, unit)))
    return {each.key: each for each in declare_file(tree, "a", Library(interfaces, True))}


@CONFIGURATIONS
def test_rival_openers_are_readings_of_one_loop(defines):
    text = "subroutine s\n" + either("do i = 1, n", "do i = 2, m") + "x = i\nend do\nend\n"
    (unit,) = tree_of(text, defines).units
    head = unit.body[0]
    assert isinstance(head, Do) and isinstance(unit.body[-1], End) and len(unit.body) == 3
    assert ("n" in head.line.text) == bool(defines)
    assert [type(each) for each in unit.readings[head.line]] == [Do]
    assert not unit.loose and not unit.irregular


def test_a_construct_whose_ends_have_different_guards_is_loose():
    text = f"subroutine s\n{either('do i = 1, n')}x = 1\n#if A > 0\nend do\n#endif\nend\n"
    (unit,) = tree_of(text, {}).units
    assert unit.loose and not unit.irregular


def test_a_main_program_in_a_branch_among_procedures():
    driver = either("end module\nprogram p\ncall s\nend program")
    text = f"module m\ncontains\nsubroutine s\nend subroutine\n{driver}#ifndef A\nend\n#endif\n"
    units = tree_of(text, {}).units
    assert [(unit.name.name, unit.irregular) for unit in units] == [("m", False), ("p", False)]


@CONFIGURATIONS
@pytest.mark.parametrize(
    "body",
    [
        "select case (k)\ncase (1)\n" + either("case (2)\nx = 1") + "end select\n",
        "if (a) then\n" + either("else\nx = 1", "else if (b) then\nx = 2") + "end if\n",
        either("do 10 i = 1, 2\n10 x = 1", "where (a > 0)\na = 0\nend where"),
        either("if (a) then") + "do\nend do\n" + either("else\nx = 1") + either("end if"),
        "x = 1\n" + either("contains\nsubroutine t\nend subroutine"),
        either("contains\nsubroutine t\nend subroutine", "x = 1\ncontains"),
        "interface g\n" + either("module procedure a", "module procedure b") + "end interface\n",
    ],
)
def test_branches_that_nest(body, defines):
    tree = tree_of(f"subroutine s\n{body}end\n", defines)
    assert [(unit.loose, unit.irregular) for unit in tree.units] == [(False, False)]
    assert tree.opaque == []


@CONFIGURATIONS
def test_rival_headers(defines):
    text = either("subroutine s(a, b)\nreal :: b", "subroutine s(a)") + "real :: a\nend\n"
    scope = scopes_of(text, defines)["s"]
    assert [name.name for name in scope.unit.dummies] == (["a", "b"] if defines else ["a"])
    assert not scope.symbols["a"].varies and scope.symbols["b"].varies & sym.ABSENT


RIVAL_MACRO = either("#define N 1", "#define N 2")


@CONFIGURATIONS
@pytest.mark.parametrize(
    ("declarations", "bits"),
    [
        ("real :: x\n" + either("real :: y"), 0),
        (either("real :: x", "REAL X"), 0),
        (either("real :: x"), sym.ABSENT),
        (either("real(4) :: x", "real(8) :: x"), sym.OTHER_TYPE),
        (either("real :: x(2)", "real :: x(3)"), sym.OTHER_BOUNDS),
        (either("real :: x(2)", "real :: x"), sym.OTHER_BOUNDS | sym.OTHER_RANK),
        ("real :: x\n" + either("target x"), sym.OTHER_ATTRIBUTES),
        (either("integer, parameter :: x = 1", "integer, parameter :: x = 2"), sym.OTHER_VALUE),
        (RIVAL_MACRO + "real :: x(N), y\n", sym.OTHER_BOUNDS),
        (RIVAL_MACRO + "real :: x, y(N)\n", 0),
        ("real :: y, &\n" + either("x, &") + "z\n", sym.ABSENT),
        ("enum, bind(c)\n" + either("enumerator y") + "enumerator x\nend enum\n", sym.OTHER_VALUE),
        ("type x\nreal :: a\n" + either("real :: b") + "end type\n", sym.OTHER_MEMBERS),
        (
            "real :: x, y\n" + either("common /c/ y") + "common /c/ x\n",
            sym.OTHER_ATTRIBUTES | sym.OTHER_BOUNDS,
        ),
        ("contains\n" + either(*["subroutine x\nend subroutine"] * 2), sym.OTHER_MEANING),
        ("contains\n" + either("subroutine x\nend subroutine"), sym.ABSENT),
    ],
)
def test_how_a_symbol_varies_here_and_through_its_interface(declarations, bits, defines):
    text = f"module m\nimplicit none\n{declarations}end module\nuse m\nend\n"
    scopes = scopes_of(text, defines)
    assert scopes["m"].symbols["x"].varies == bits
    assert find(scopes["main"], "x").varies == bits


MODULES = "".join(
    f"module {name}\nreal :: x\ncontains\nsubroutine p\nend subroutine\nend module\n"
    for name in "ab"
)


@CONFIGURATIONS
@pytest.mark.parametrize(
    ("uses", "varying"),
    [
        ("use a\n", ""),
        (either("use a", "use b"), "xp"),
        (either("use a, only: x, p", "use a"), ""),
        (either("use a, only: x", "use b, only: x") + "use a, only: p\n", "x"),
        (either("use a"), "p"),  # without it, P is an external procedure
        ("use a\n" + either("use missing"), ""),
    ],
)
def test_names_that_vary_through_another_module(uses, varying, defines):
    text = f"{MODULES}module m\n{uses}end module\nuse m\nimplicit none\nend\n"
    scope = scopes_of(text, defines)["main"]
    assert "".join(name for name in "xp" if name_varies(scope, name)) == varying


@CONFIGURATIONS
def test_a_guarded_name_is_certain_under_its_own_guard(defines):
    text = f"{MODULES}subroutine s\n{either('use a')}{either('call p')}end\n"
    scope = scopes_of(text, defines)["s"]
    guard = scope.unit.body[0].line.branch
    assert not name_varies(scope, "p", guard) and is_declared_in(scope, "p", guard)
    assert name_varies(scope, "p") and not is_declared_in(scope, "p", None)


@CONFIGURATIONS
def test_a_guarded_local_that_hides_a_name_of_the_host(defines):
    text = f"module m\nimplicit none\nreal x\ncontains\nsubroutine s\n{either('real x')}end\nend\n"
    assert name_varies(scopes_of(text, defines)["m::s"], "x")


@CONFIGURATIONS
def test_rival_modules_and_guarded_access(defines):
    rivals = either("module a\nreal x\nend module", "module a\nreal x\nend module")
    text = f"{rivals}module m\nuse a\nprivate\nreal y, z\npublic z\n{either('public y')}end\n"
    scope = scopes_of(text, defines)["m"]
    assert name_varies(scope, "x")
    assert is_always_public(scope, "z") and not is_always_public(scope, "y")
