"""Routines, statements, expressions, accesses, regions, calls and effects."""

import pytest
from api_projects import MODEL, brief, lines, open_project, project_of, write

import fortflow


@pytest.fixture(scope="module")
def model():
    return open_project(MODEL)


def test_accesses_are_a_sequence_that_names_also_index(model):
    accesses = model.routine("record").accesses
    assert brief(accesses) == [
        "static wp 25",
        "read deposited 27",
        "read mass 27",
        "write deposited 27",
    ]
    assert accesses.names == ["deposited", "mass", "wp"]
    assert accesses["Deposited"] == [accesses[1], accesses[-1]]
    assert accesses[1:3] == accesses[1:][:2]
    assert "mass" in accesses and accesses[0] in accesses and "other" not in accesses
    assert accesses["sticking_velocity"] == []


def test_a_name_selects_its_components(model):
    accesses = model.routine("step").accesses
    assert accesses["col"].names == ["col%diffusivity", "col%dz", "col%levels"]
    assert lines(accesses["COL % diffusivity(k + 1)"]) == [38]


def test_a_selector_selects_its_associate_name(tmp_path):
    text = "subroutine s(x)\nassociate (y => x)\ny = 1\nend associate\nend"
    accesses = project_of(tmp_path, text).routine("s").accesses
    assert brief(accesses["y"]) == brief(accesses["x"][-1:]) == ["write y 3"]


def test_chains(model):
    write, *_ = model.routine("deposit").accesses["loss"]
    assert brief(write.uses()) == brief(write.next_accesses()) == ["read loss 20", "read loss 21"]
    assert write.uses()[1].defs() == [write]
    assert brief(write.uses()[1].prev_accesses()) == ["write loss 19", "read loss 20"]
    assert not write.to_exit
    first, *_, last = model.routine("deposit").accesses["lowest"]
    assert first.from_entry and last.to_exit


def test_a_location_is_in_the_original_text(model):
    location = model.routine("vfall").accesses["visc"][0].location
    assert (location.line, location.column) == (9, 27)
    assert location.source_line[26:30] == "VISC"
    assert str(location) == f"{MODEL / 'vfall.f'}:9:27"


def test_wrappers_of_one_thing_are_equal(model):
    def everything():
        routine = model.routine("step")
        statement = routine.statements[1]
        return [
            routine,
            model.module("state"),
            routine.location,
            routine.accesses,
            routine.accesses[0],
            routine.effects,
            routine.region(34, 35),
            routine.calls()[0],
            statement,
            statement.expressions[0],
        ]

    assert everything() == everything()
    assert len({*everything(), *everything()}) == len(everything())
    for thing in everything():
        assert repr(thing).startswith(f"<{type(thing).__name__}")
        assert type(thing).__name__ in fortflow.__all__


def test_statement_kinds(tmp_path):
    kinds = {
        "allocate (p)": "allocate",
        "q => p": "pointer assignment",
        "do i = 1, 2": "do",
        "exit": "exit",
        "cycle": "cycle",
        "end do": "end",
        "where (a > 0)": "where",
        "a = 0": "assignment",
        "elsewhere": "branch",
        "end where": "end",
        "select case (i)": "select case",
        "end select": "end",
        "call t": "call",
        "print *, i": "print",
        "a = = 1": "opaque",
        "return": "return",
    }
    text = "\n".join(["subroutine s(a)", "real, pointer :: p, q", "real a(2)", *kinds, "end"])
    statements = project_of(tmp_path, text).routine("s").statements
    assert {statement.text: statement.kind for statement in statements} == kinds


def test_fixed_form_text_has_its_blanks(model):
    texts = [statement.text for statement in model.routine("vfall").statements]
    assert texts[0] == "VSTOKE = 2.0D0 * (RHOPAR - RHOAIR) * GRAV * R**2 / (9.0D0 * VISC)"
    assert texts[-5:-3] == ["IF (DABS(V - VOLD) .LE. TOL * V)", "GO TO 20"]
    assert texts[-3:] == ["CONTINUE", "STOP 'VFALL: NO CONVERGENCE'", "RETURN"]


def test_a_guard_and_its_action_are_two_statements(tmp_path):
    text = "subroutine s(x, y)\nreal y(2)\nif ((x) > 0) forall (i = 1:2) y(i) = x + 1\nend"
    routine = project_of(tmp_path, text).routine("s")
    statements = routine.statements
    assert [(s.kind, s.text, s.location.column, s.accesses.names) for s in statements] == [
        ("if statement", "if ((x) > 0)", 1, ["x"]),
        ("forall statement", "forall (i = 1:2)", 14, ["i"]),
        ("assignment", "y(i) = x + 1", 31, ["i", "x", "y"]),
    ]
    assert all(access.statement == s for s in statements for access in s.accesses)
    assert [expression.text for expression in statements[0].expressions] == ["(x) > 0"]
    assert [(e.text, e.location.column, e.accesses.names) for e in statements[2].expressions] == [
        ("y(i)", 31, ["i", "y"]),
        ("x + 1", 38, ["x"]),
    ]


def test_liveness(tmp_path):
    text = "subroutine s(y)\nreal(kind(y)) t\nt = y\ny = t\nend"
    routine = project_of(tmp_path, text).routine("s")
    first, second = routine.statements
    assert [first.live_before(), first.live_after(), second.live_after()] == [["y"], ["t"], ["y"]]
    with pytest.raises(fortflow.InputError, match="executable"):
        routine.declaration("t")[0].statement.live_after()


def test_one_declaration(model):
    assert model.routine("step").declaration("flux").names == ["col%levels", "wp"]
    assert model.routine("step").declaration("k") == []
    assert model.module("state").declaration("wp").names == ["real64"]
    assert model.module("surface").accesses.names == ["wp"]


def test_a_region_goes_through_calls(model):
    region = model.region(MODEL / "surface.f90", 19, 21)
    assert region == model.routine("deposit").region(14, 22)
    assert region.inputs == ["deposited", "dt", "dz", "lowest", "speed"]
    assert region.outputs == ["deposited", "lowest"]
    assert region.locals == ["loss"]
    assert region.unknown_calls == []
    assert lines(region.accesses) == [19, 20, 21]


def test_a_region_holds_what_its_lines_include(tmp_path):
    write(tmp_path, "b.inc", "b = 1\n")
    text = """
        subroutine s(a, b, c)
          a = 1
          include 'b.inc'
          ! a remark
          c = &
            1
        end
    """
    routine = project_of(tmp_path, text).routine("s")
    ranges = {(2, 2): "a", (2, 3): "ab", (3, 3): "b", (3, 5): "bc", (4, 5): "c", (6, 7): "c"}
    assert {span: "".join(routine.region(*span).outputs) for span in ranges} == ranges


def test_calls_can_be_chosen_by_generic_or_specific_name(tmp_path):
    text = """
        module m
          interface put
            module procedure put_int, put_real
          end interface
        contains
          subroutine put_int(i)
          end subroutine
          subroutine put_real(x)
          end subroutine
          subroutine s
            call put(1)
            call put(abs(1.0))
          end subroutine
        end module
    """
    project = project_of(tmp_path, text)
    routine = project.routine("s")
    assert project.calls() == routine.calls("PUT")
    (call,) = project.calls("put_real")
    assert (call.name, call.caller, call.location.line) == ("put", routine, 12)
    assert (call.callees, call.complete, call.statement.kind) == (["put_real"], True, "call")
    assert routine.calls("other") == []


def test_effects_and_the_way_to_a_write(model):
    effects = model.routine("step").effects
    assert effects.writes == ["rho", "surface::deposited"]
    assert (effects.io, effects.stops, effects.pure) == (False, True, False)
    assert (effects.unknown_calls, effects.pointer_targets) == ([], False)
    for name in ("deposited", "surface::deposited"):
        path = [(a.routine.name, a.location.line) for a in effects.write_path(name)]
        assert path == [("step", 46), ("deposit", 21), ("record", 27)]
    assert effects.write_path("dt") == []
    assert model.routine("vfall").effects.must_writes == ["v"]
    assert model.routine("total_mass").effects.pure


def test_distrusting_intent(tmp_path):
    text = """
        subroutine s(x)
          interface
            subroutine t(x)
              real, intent(in) :: x
            end subroutine
          end interface
          call t(x)
        end
    """
    for distrust, kind in [(False, "read"), (True, "readwrite")]:
        routine = project_of(tmp_path, text, distrust_intent=distrust).routine("s")
        assert routine.accesses["x"][0].kind == kind
        assert routine.effects.unknown_calls == ["t"]
