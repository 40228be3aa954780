"""Symbols, arguments and USE statements, as a recipe or an editor asks for them."""

import pytest

import fortflow

FILES = {
    "grid.f90": """\
module grid
  integer, parameter :: wp = 8
  type mesh
    real(wp), allocatable :: dx(:)
  contains
    procedure :: scale
  end type
  interface operator(.x.)
    module procedure cross
  end interface
contains
  subroutine scale(self, by, label)
    class(mesh), intent(inout) :: self
    real(wp), intent(in) :: by
    character(*), optional :: label
    self%dx = by*self%dx
  end subroutine
  integer function cross(a, b)
    intent(in) :: a, b
    cross = a*b
  end function
end module
""",
    "main.F90": """\
program main
  use grid, only: mesh, dp => wp, operator(.x.)
  type(mesh) :: m
  call m%scale(label='a', by=2.0_dp)
  call outer(m%dx, n)
#ifdef OTHER
  print *, m%dx
#endif
  n = 1.0 .x. 2.0
  call missing(sqrt(2.0))
end program
""",
    "outer.f90": "subroutine outer(values, count)\n  real(8) :: values(*), dx\nend\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return fortflow.Project(*FILES, cache=False, jobs=1)


def places(symbol):
    return [str(each) for each in symbol.references]


def test_dummies(project):
    found = project.routine("scale").dummies
    assert [(x.name, x.kind, x.type, x.rank, x.intent, x.attributes) for x in found] == [
        ("self", "dummy", "class(mesh)", 0, "inout", []),
        ("by", "dummy", "real(wp)", 0, "in", []),
        ("label", "dummy", "character(*)", 0, None, ["optional"]),
    ]
    assert places(found[1]) == [
        "grid.f90:12:26",
        "grid.f90:14:29",
        "grid.f90:16:15",
        "main.F90:4:27",
    ]
    assert str(found[1].definition) == "grid.f90:14:29"


def test_arguments_are_paired_with_dummies(project):
    def pairs(call):
        return [(x.expression.text, x.keyword, x.dummy and x.dummy.name) for x in call.arguments]

    bound, external, operator, missing = project.routine("main").calls()
    assert pairs(bound) == [("m", None, "self"), ("'a'", "label", "label"), ("2.0_dp", "by", "by")]
    assert pairs(external) == [("m%dx", None, "values"), ("n", None, "count")]
    assert pairs(operator) == [("1.0", None, "a"), ("2.0", None, "b")]
    assert pairs(missing) == [("sqrt(2.0)", None, None)]
    assert bound.arguments[2].dummy == project.routine("scale").dummies[1]
    assert [x.name for x in external.arguments[0].expression.symbols] == ["m", "dx"]
    assert [x.name for x in external.statement.symbols] == ["outer", "m", "dx", "n"]


def test_uses(project):
    [use] = project.routine("main").uses
    assert (use.module, use.only, use.statement.location.line) == ("grid", True, 2)
    assert use.names == {"mesh": "mesh", "dp": "wp", "operator(.x.)": "operator(.x.)"}
    mesh, dp = use.symbols
    assert (mesh.kind, dp.name, dp.original) == ("type", "dp", project.module("grid").lookup("wp"))
    assert (str(dp.definition), str(dp.original.definition)) == ("main.F90:2:25", "grid.f90:2:25")
    assert places(dp.original)[-3:] == ["main.F90:2:25", "main.F90:2:31", "main.F90:4:34"]


@pytest.mark.parametrize(
    ("line", "column", "kind", "type", "definition"),
    [
        (2, 7, "module", None, "grid.f90:1:8"),
        (4, 10, "binding", None, "grid.f90:6:18"),
        (4, 15, "binding", None, "grid.f90:6:18"),
        (5, 8, "procedure", None, "outer.f90:1:12"),
        (5, 20, "variable", "integer", "main.F90:5:20"),
        (7, 15, "component", "real(wp)", "grid.f90:4:30"),
        (10, 8, "procedure", None, "None"),
        (10, 16, "procedure", None, "None"),
        (11, 1, None, None, None),
    ],
)
def test_the_symbol_at_a_position(project, line, column, kind, type, definition):
    symbol = project.symbol_at("main.F90", line, column)
    found = (symbol.kind, symbol.type, str(symbol.definition)) if symbol else (None, None, None)
    assert found == (kind, type, definition)


def test_references_of_a_component_leave_out_other_things_of_its_name(project):
    symbol = project.routine("main").lookup("m%dx")
    assert symbol == project.symbol("grid.f90", 16, "DX")
    assert [each.line for each in symbol.references] == [4, 16, 16, 5, 7]


def test_what_an_editor_may_offer(project):
    visible = {each.name: each for each in project.visible_symbols("main.F90", 6)}
    assert sorted(visible) == ["dp", "m", "mesh", "n"]
    dx, scale = visible["m"].members
    assert (dx.rank, dx.attributes) == (1, ["allocatable"])
    assert [each.name for each in scale.dummies] == ["self", "by", "label"]
    assert [x.name for x in project.module("grid").symbols] == ["wp", "mesh", "scale", "cross"]
    assert project.routine("cross").symbol.type == "integer"


def test_a_local_is_searched_for_in_its_own_file(project):
    assert len(project.symbol("outer.f90", 2, "dx").references) == 1
    assert project.counts["declare"] == 1


def test_an_unknown_name_is_an_error(project):
    with pytest.raises(fortflow.InputError, match="did you mean 'label'"):
        project.routine("scale").lookup("labl")
