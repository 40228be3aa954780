"""Findings that depend on other files, and what a finding says."""

import pytest

import fortflow
from fortflow.checks.dataflow.evidence.course import Course
from marked_findings import FLOW_RULES, project_of

CALLER = """\
subroutine caller(given)
  integer, intent(in) :: given
  integer :: never, lost
  call relay(given)
  call show(never)
  lost = 1
  call put(lost)
  print *, lost
end subroutine caller
"""
CALLEES = """\
subroutine relay(v)
  integer :: v
  call put(v)
end subroutine relay
subroutine put(w)
  integer :: w
{}
  w = 1
end subroutine put
subroutine show(v)
  integer :: v
  print *, v
end subroutine show
"""
ALL_THREE = [(4, "intent-violation"), (5, "uninitialised"), (6, "dead-store")]


def write(folder, **files):
    paths = [folder / name.replace("_", ".") for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.write_text(text)
    return paths


def found(project, select=FLOW_RULES):
    return [(each.location.line, each.rule) for each in project.check(select=select)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_path_to_the_write_crosses_files(jobs, tmp_path):
    paths = write(tmp_path, caller_f90=CALLER, callees_F90=CALLEES.format(""))
    project = fortflow.Project(*paths, jobs=jobs, cache=False, config=False)
    assert found(project) == ALL_THREE
    (violation,) = project.check(select=["intent-violation"])
    assert [(str(each.location.file), each.location.line) for each in violation.notes] == [
        (str(paths[1]), 3),
        (str(paths[1]), 8),
    ]


@pytest.mark.parametrize("context", [False, True])
def test_an_inactive_use_in_another_file_counts(context, tmp_path):
    callees = CALLEES.format("#ifdef TRACE\n  print *, w\n#endif")
    caller, other = write(tmp_path, caller_f90=CALLER, callees_F90=callees)
    project = project_of(caller, context=[other]) if context else project_of(caller, other)
    assert found(project) == ALL_THREE[:2]


def test_a_callee_whose_include_is_chosen_by_cpp_may_do_otherwise(tmp_path):
    choice = '#ifdef MPI\n#include "other.h"\n#else\n#include "serial.h"\n#endif\n'
    files = {"caller_f90": CALLER, "callees_F90": choice, "serial_h": CALLEES.format("")}
    caller, callees, _ = write(tmp_path, **files)
    assert found(project_of(caller, callees), ["dead-store", "uninitialised"]) == []
    callees.write_text('#ifndef MPI\n#include "serial.h"\n#endif\n')
    assert found(project_of(caller, callees)) == ALL_THREE


def test_a_callee_with_fewer_dummies_only_stands_in(tmp_path):
    caller = CALLER.replace("relay(given)", "relay(given, 1)")
    paths = write(tmp_path, caller_f90=caller, callees_f90=CALLEES.format(""))
    assert found(project_of(*paths)) == ALL_THREE[1:]


def test_every_definition_of_a_callee_must_agree(tmp_path):
    twin = "subroutine put(w)\n  integer :: w\n  print *, w\nend subroutine put\n"
    paths = write(tmp_path, caller_f90=CALLER, callees_F90=CALLEES.format(""), twin_f90=twin)
    assert found(project_of(*paths)) == [(5, "uninitialised")]


def test_a_stub_may_do_more_than_its_body(tmp_path):
    files = {"caller_f90": CALLER, "stubs_f90": CALLEES.format("")}
    caller, _, config = write(tmp_path, **files, fortflow_toml='stubs = ["stubs.f90"]\n')
    assert found(fortflow.Project(caller, jobs=1, cache=False, config=config)) == ALL_THREE[:1]


def test_an_include_file_may_serve_other_routines(tmp_path):
    shared = "integer :: idle, scratch\nscratch = 1\n"
    user = "subroutine user()\n  include 'shared.inc'\nend subroutine user\n"
    path, _ = write(tmp_path, user_f90=user, shared_inc=shared)
    assert found(project_of(path), ["dataflow"]) == []


def test_a_long_chain_of_calls_gives_a_short_path(tmp_path):
    depth = 1200
    text = "subroutine top(k)\ninteger, intent(in) :: k\ncall s0(k)\nend\n"
    text += "".join(f"subroutine s{i}(k)\ncall s{i + 1}(k)\nend\n" for i in range(depth))
    text += f"subroutine s{depth}(k)\nk = 0\nend\n"
    (finding,) = project_of(*write(tmp_path, chain_f90=text)).check(select=FLOW_RULES)
    assert len(finding.notes) < 20
    assert finding.notes[-1].location.line == text.count("\n") - 1


@pytest.mark.skipif(fortflow.COMPILED, reason="compiled code cannot be patched")
def test_a_callee_is_not_walked_again_for_each_of_many_constants(tmp_path, monkeypatch):
    monkeypatch.setattr("fortflow.checks.dataflow.evidence.callers.MAX_EXACT", 5)
    walks = []
    begin = Course.__init__
    monkeypatch.setattr(Course, "__init__", lambda *given: walks.append(begin(*given)))
    lines = ["subroutine top(k)", "integer, intent(in) :: k"]
    lines += [f"call guarded(k, {n}); call always(k, {n})" for n in range(50)]
    lines += ["end", "subroutine guarded(k, n)", "if (n < 0) k = 0", "end"]
    lines += ["subroutine always(k, n)", "k = n", "end"]
    project = project_of(*write(tmp_path, many_f90="\n".join(lines)))
    findings = project.check(select="intent-violation")
    assert [each.message[-18:] for each in findings] == ["`always` writes it"] * 50
    assert len(walks) == 1 + 2 * 6


def test_many_variables_in_a_loop_and_after_it(tmp_path):
    count = 150  # several machine words of them
    lines = ["subroutine s(k)", "do i = 1, k"]
    lines += [f"if (i > 1) k{n} = k{n + 1}" for n in range(count)]
    lines += ["end do", *[f"m{n} = {f'm{n - 1}' if n else 'k0'}" for n in range(count)], "end"]
    project = project_of(*write(tmp_path, many_f90="\n".join(lines)))
    assert found(project) == [(count + 2, "uninitialised"), (len(lines) - 1, "dead-store")]


def test_checking_leaves_the_statements_as_they_were(tmp_path):
    text = "subroutine top(k)\ninteger, intent(in) :: k\ncall put(k, 0)\nend\n"
    text += "subroutine put(k, n)\nif (n > 0) stop n + 1\nk = 0\nend\n"
    project = project_of(*write(tmp_path, put_f90=text))
    guarded = project._program.definitions("put")[0].body.unit.body[0]
    assert found(project) == [(3, "intent-violation")]
    assert len(guarded.action.args) == 1


def built_with(folder, flags, text):
    (folder / "fortflow.toml").write_text(f'compiler = "gfortran"\nflags = "{flags}"\n')
    paths = write(folder, a_f90=text)
    return fortflow.Project(*paths, jobs=1, cache=False, config=folder / "fortflow.toml")


@pytest.mark.parametrize(("flags", "lines"), [("-O2", [4, 5]), ("-finit-local-zero", [5])])
def test_a_local_that_the_build_zeroes_has_a_value(tmp_path, flags, lines):
    text = "subroutine s()\ninteger, allocatable :: a(:)\nallocate(a(2))\n"
    project = built_with(tmp_path, flags, text + "print *, n\nprint *, a\nend\n")
    assert found(project, "uninitialised") == [(line, "uninitialised") for line in lines]


def test_a_pointer_gets_no_intent_in_fortran_95(tmp_path):
    text = "subroutine s(p, n)\nreal, pointer :: p\ninteger :: n\nprint *, p, n\nend\n"
    fixed = built_with(tmp_path, "-std=f95", text).fix(select="missing-intent")
    assert [each.code for each in fixed.refusals] == ["fix-standard"]
    assert "+integer, intent(in) :: n" in fixed.diff()


@pytest.mark.parametrize(("last", "reads"), [("call unseen(k)", 0), ("k = 0", 1)])
def test_a_file_is_read_again_only_if_its_callees_may_hold_a_witness(
    last, reads, tmp_path, monkeypatch
):
    monkeypatch.setattr("fortflow.project.pipeline.TREE_BUDGET", 0)
    user = "subroutine top(k)\nuse m\ninteger, intent(in) :: k\ncall low(k)\nend\n"
    module = f"module m\ncontains\nsubroutine low(k)\n{last}\nend subroutine\nend\n"
    project = fortflow.Project(*write(tmp_path, top_f90=user, m_f90=module), cache=False, jobs=1)
    assert len(project.check(select="intent-violation")) == reads
    assert sum(file.path.endswith("top.f90") for file in project._program.loaded()) == reads
