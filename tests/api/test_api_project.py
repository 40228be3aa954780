"""Finding things in a project, and what is said when they are not there."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from api_projects import MODEL, brief, lines, open_project, project_of, write

import fortflow

TWINS = """
    module a
    contains
      subroutine work
      end subroutine
    end module
    module b
    contains
      subroutine work
      end subroutine
    end module
    subroutine work
    entry rest
    end
"""


def test_every_public_name_exists_and_no_other():
    assert all(hasattr(fortflow, name) for name in fortflow.__all__)
    assert dir(fortflow) == sorted(fortflow.__all__)
    assert not hasattr(fortflow, "Program")


def test_routines_and_modules_are_in_the_order_of_the_files():
    project = open_project(MODEL / "surface.f90", MODEL / "main.f90", context=MODEL)
    assert [routine.name for routine in project.routines] == ["deposit", "record", "dust", "report"]
    assert [module.name for module in project.modules] == ["surface"]
    assert [routine.name for routine in project.module("SURFACE").routines] == ["deposit", "record"]
    assert project.routine("Step").location.line == 19
    assert repr(project) == "<Project of 2 files>"


def test_an_ambiguous_name_lists_choices_that_work(tmp_path):
    project = project_of(tmp_path, TWINS)
    with pytest.raises(fortflow.InputError, match=r"a::work \(.*:3\), b::work .* ::work"):
        project.routine("work")
    choices = ["a::work", "B::Work", "::work", "rest"]
    assert [project.routine(name).location.line for name in choices] == [3, 8, 11, 11]


def test_a_reported_routine_hides_one_in_the_context(tmp_path):
    ours = write(tmp_path, "ours.f90", "subroutine work\nend\n")
    write(tmp_path, "theirs.f90", TWINS)
    assert open_project(ours, context=[tmp_path]).routine("work").location.file == str(ours)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.routine("stpe"), "no routine is named 'stpe'; did you mean 'step'"),
        (lambda p: p.routine("transprt::step"), "did you mean 'transport::step'"),
        (lambda p: p.routine("zzz"), "no routine is named 'zzz'$"),
        (lambda p: p.module("surfce"), "did you mean 'surface'"),
        (lambda p: p.routine("step").accesses["flx"], "did you mean 'flux'"),
        (lambda p: p.routine("step").accesses["col%dzz"], "did you mean 'col%dz'"),
        (lambda p: p.routine("step").declaration("sped"), "did you mean 'speed'"),
        (lambda p: p.routine("step").effects.write_path("deposted"), "'deposited'"),
        (lambda p: p.routine("step").graph(variable="flx"), "did you mean 'flux'"),
        (lambda p: p.routine("step").graph("tree"), "dataflow, cfg, calls"),
        (lambda p: p.routine("step").region(1, 5), "no executable statement"),
        (lambda p: p.accesses_at(MODEL / "state.f90", 34, "zz"), "did you mean 'z'"),
        (lambda p: p.accesses_at(MODEL / "state.f90", 28, "z"), "'z' is on lines 34, 36"),
        (lambda p: p.accesses_at(MODEL / "transport.F90", 29, "speed"), "switched off by cpp"),
        (lambda p: p.accesses_at(MODEL / "state.f90", 999, "z"), "no statement is on this line"),
        (lambda p: p.accesses_at(MODEL / "absent.f90", 1, "z"), "no such file"),
        (lambda p: p.region(MODEL / "state.f90", 38, 46), "create_column, total_mass"),
        (lambda p: p.region(MODEL / "state.f90", 38, 30), "backwards"),
        (lambda p: p.region(MODEL / "state.f90", 1, 8), "no executable statement"),
    ],
)
def test_a_wrong_question_gets_help(ask, message):
    with pytest.raises(fortflow.InputError, match=message):
        ask(open_project(MODEL))


@pytest.mark.parametrize("options", [{"form": "punched"}, {"jobs": -1}, {"config": "absent.toml"}])
def test_bad_options_are_errors(options):
    with pytest.raises(fortflow.InputError):
        open_project(MODEL, **options)


def test_the_error_has_a_place_and_can_be_pickled():
    with pytest.raises(fortflow.InputError) as caught:
        open_project(MODEL).accesses_at(MODEL / "state.f90", 28, "z")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.file, copy.line) == (str(MODEL / "state.f90"), 28)


def test_defines_choose_the_branch():
    def writers(**options):
        (read,) = open_project(MODEL, **options).accesses_at(MODEL / "transport.F90", 38, "speed")
        return lines(read.defs())

    assert writers() == [31]
    assert writers(defines={"NO_SETTLING": 1}) == [29]
    assert writers(defines={"NO_SETTLING": 1}, undefines="NO_SETTLING") == [31]


def test_any_line_of_a_continued_statement_will_do():
    project = open_project(MODEL)
    for line in (8, 9):
        assert brief(project.accesses_at(MODEL / "vfall.f", line, "VISC")) == ["read visc 9"]


def test_declarations_have_accesses_too():
    project = open_project(MODEL)
    assert brief(project.accesses_at(MODEL / "transport.F90", 23, "col")) == ["read col%levels 23"]
    (kind, _) = project.accesses_at(MODEL / "state.f90", 12, "wp")
    assert (kind.kind, kind.routine, kind.statement.kind) == ("static", None, "declaration")


def test_a_structure_answers_for_its_components():
    found = open_project(MODEL).accesses_at(MODEL / "main.f90", 24, "col%dz")
    assert brief(found) == ["read col 24"]


def test_a_call_has_implicit_accesses():
    (access,) = open_project(MODEL).accesses_at(MODEL / "main.f90", 24, "deposited")
    assert (access.kind, access.implicit) == ("readwrite", True)
    assert repr(access).startswith("<Access implicit readwrite deposited at ")


def test_every_includer_answers_for_an_included_file(tmp_path):
    included = write(tmp_path, "twice.inc", "x = 2 * x\n")
    text = "subroutine {}(x)\ninclude 'twice.inc'\nend\n"
    project = project_of(tmp_path, text.format("one") + text.format("two"))
    found = project.accesses_at(included, 1, "x")
    assert sorted((a.routine.name, a.kind) for a in found) == [
        ("one", "read"),
        ("one", "write"),
        ("two", "read"),
        ("two", "write"),
    ]
    assert found[0].location.source_line == "x = 2 * x"


def test_an_unusable_file_is_listed_and_the_rest_is_read(tmp_path):
    write(tmp_path, "good.f90", "subroutine s\ninclude 'absent.inc'\nend\n")
    (tmp_path / "bad.f90").write_bytes(b"\0\0")
    project = open_project(tmp_path)
    assert [routine.name for routine in project.routines] == ["s"]
    assert [problem.file for problem in project.failed_files] == [str(tmp_path / "bad.f90")]
    assert "good.f90:2: " in str(project.warnings[0])


def test_the_report_says_what_costs_precision(tmp_path):
    text = """
        subroutine s(x)
          use absent
          call hook(x)
          call hook(x)
          call t
          x = = 1
        end
        subroutine t
        end
    """
    report = project_of(tmp_path, text).analyze()
    assert (report.files, report.lines, report.routines) == (1, 9, 2)
    assert [(p.line, p.text.strip()) for p in report.opaque_statements] == [(6, "x = = 1")]
    assert report.unresolved_modules == ["absent"]
    assert fortflow.MissingRoutine("hook", 2, 1) in report.missing_routines


def test_an_executor_gives_the_same_report():
    with ThreadPoolExecutor(2) as executor:
        assert open_project(MODEL, executor=executor).analyze() == open_project(MODEL).analyze()


def test_progress_reaches_its_total():
    steps = []
    open_project(MODEL, progress=lambda *step: steps.append(step)).analyze()
    assert steps and steps[-1][1] == steps[-1][2]


def test_many_queries_build_each_analysis_once(tmp_path):
    body = "".join(f"if (k > {i}) k = k + {i}\n" for i in range(30))
    project = project_of(tmp_path, f"subroutine s(k)\n{body}end\n", trace=True)
    for line in range(2, 32):
        for access in project.accesses_at(project.files[0], line, "k"):
            assert access.next_accesses() or access.prev_accesses()
            assert access.defs() or access.uses() or access.from_entry or access.to_exit
            assert access.statement.live_before() == ["k"]
        assert project.routine("s").region(line, line).outputs == ["k"]
    project.routine("s").graph()
    names = ["parse", "body", "chains", "flow", "liveness"]
    assert {name: project.counts[name] for name in names} == dict.fromkeys(names, 1)
    events = project.time_trace()["traceEvents"]
    assert [e["args"]["detail"] for e in events if e["name"] == "chains"] == ["s"]


def test_mentions_builds_no_analysis():
    project = open_project(MODEL)
    assert project.module("transport").mentions("DEPOSIT")
    assert not project.routine("record").mentions("sticking_velocity")
    assert "body" not in project.counts
