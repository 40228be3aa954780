"""What each command answers, and the options that they share."""

import json
from pathlib import Path

import pytest
from cli_running import ask, fortflow, in_a_copy_of_the_model  # noqa: F401

GAPS = """\
subroutine s(x)
  use absent
  include 'absent.inc'
  call hook(x)
  x = = 1
end
"""


def lines(accesses):
    return sorted({access["line"] for access in accesses})


def test_analyze_counts():
    answer = ask("analyze model")
    assert (answer["files"], answer["lines"], answer["routines"]) == (5, 200, 10)
    assert answer["calls"] == {"total": 9, "resolved": 9, "several": 0, "missing": 0}
    assert answer["statements"] > 0 and answer["accesses"] > 0
    for key in ["opaque_statements", "failed_files", "unresolved_modules", "missing_routines"]:
        assert answer[key] == []


def test_analyze_succeeds_despite_gaps_and_says_how_to_close_them():
    Path("gaps.f90").write_text(GAPS)
    code, out, err = fortflow("analyze gaps.f90")
    assert code == 0
    assert "gaps.f90:5" in out and "absent" in out
    assert err.startswith("warning: gaps.f90:3: ")
    Path("gaps.f90").write_text("subroutine s(x)\ncall hook(x)\nend\n")
    advice = fortflow("analyze gaps.f90").out
    Path("fortflow.toml").write_text(advice[advice.index("[externals]") :])
    assert ask("effects gaps.f90 --routine s")["unknown_calls"] == []


@pytest.mark.parametrize("command", ["analyze", "accesses", "calls"])
def test_a_failed_file_gives_2_after_the_answer(command):
    Path("model/binary.f90").write_bytes(b"\0")
    code, out, err = fortflow(f"{command} model --format json")
    assert code == 2
    assert json.loads(out)["schema"] == 1
    assert err.startswith("error: model/binary.f90:1: ")


def test_a_failed_file_is_reported_once():
    Path("binary.f90").write_bytes(b"\0")
    code, _, err = fortflow("flow binary.f90:1 x")
    assert (code, err.count("\n")) == (2, 1)


def test_accesses():
    (routine,) = ask("accesses model --routine RECORD")["routines"]
    assert routine["name"] == "record"
    assert routine["accesses"][-1] == {
        "name": "deposited",
        "kind": "write",
        "file": "model/surface.f90",
        "line": 27,
        "column": 5,
        "implicit": False,
    }
    routines = ask("accesses model/surface.f90 -p model")["routines"]
    assert [routine["name"] for routine in routines] == ["deposit", "record"]


def test_flow():
    read, write = ask("flow model/surface.f90:20 lowest -p model")["accesses"]
    assert (read["kind"], read["defs"], read["from_entry"]) == ("read", [], True)
    assert (lines(read["prev"]), lines(read["next"])) == ([19], [20])
    assert (write["kind"], write["uses"], write["to_exit"]) == ("write", [], True)


def test_flow_text_shows_source_lines_and_marks_implicit_accesses():
    out = fortflow("flow model/main.f90:26 deposited -p model").out
    assert "24  implicit readwrite | call step(col, rho, radius, dt)" in out


def test_a_long_answer_shows_the_nearest_lines():
    body = "".join(f"if (j > {i}) k = {i}\n" for i in range(300))
    Path("long.f90").write_text(f"subroutine s(j, k)\n{body}j = k\nend\n")
    out = fortflow("flow long.f90:302 k").out
    assert len(out.splitlines()) < 40
    assert "k = 299" in out and "290 more lines between 2 and 291" in out
    assert len(fortflow("flow long.f90:302 k --all").out.splitlines()) > 600
    assert len(ask("flow long.f90:302 k")["accesses"][0]["defs"]) == 300


def test_a_continuation_line_is_shown_with_the_start_of_its_statement():
    Path("a.f90").write_text("subroutine s(x)\nx = 1\nprint *, 1,   &\n  & x, &\n  2\nend\n")
    assert "4  read | print *, 1, ... x,\n" in fortflow("flow a.f90:2 x").out


def test_a_long_line_is_cut_around_the_name():
    Path("wide.f90").write_text(f"subroutine s(x, y)\ny = {'1 + ' * 200}x\nend\n")
    _, shown, marks, *_ = fortflow("flow wide.f90:2 x").out.splitlines()
    assert len(shown) <= 100 and shown[marks.index("^")] == "x"


def test_calls():
    calls = ask("calls model/transport.F90 -p model")["calls"]
    assert [(c["line"], c["caller"], c["name"], c["callees"], c["complete"]) for c in calls] == [
        (31, "step", "vfall", ["vfall"], True),
        (46, "step", "deposit", ["deposit"], True),
    ]
    assert ask("calls model --routine step")["calls"] == calls


def test_effects():
    answer = ask("effects model --routine deposit --why deposited")
    assert answer["writes"] == answer["must_writes"] == ["deposited", "lowest"]
    assert (answer["io"], answer["stops"], answer["pure"]) == (False, False, False)
    assert [(a["routine"], a["line"]) for a in answer["write_path"]] == [
        ("deposit", 21),
        ("record", 27),
    ]
    assert fortflow("effects model --routine deposit --why dt").out.startswith("No write of dt")


EFFECTS = """\
subroutine top(state)
  real state
  call middle(state)
end
subroutine middle(x)
  call random_number(x)
  if (x > 2) call elsewhere()
  print *, x
end
subroutine quiet()
end
"""


def test_effects_why_takes_kinds_of_effect(tmp_path):
    (path := tmp_path / "a.f90").write_text(EFFECTS)

    def lines(why, routine="top", key="cause"):
        answer = ask(f"effects {path} --routine {routine} --why {why}")
        return [each["line"] for each in answer[key]]

    assert lines("IO") == [3, 8]
    assert lines("stop") == [3, 7]
    assert lines(":state") == lines("state", key="write_path") == [3, 6]
    assert lines("io", "quiet") == []
    assert "print *, x" in fortflow(f"effects {path} --routine top --why io").out
    assert "choose from io" in fortflow(f"effects {path} --routine top --why :nothing").err


def test_inout():
    assert ask("inout model/state.f90:34-37 -p model") == {
        "inputs": ["col%diffusivity", "col%dz", "depth", "k", "levels"],
        "outputs": ["col%diffusivity"],
        "locals": ["z"],
        "unknown_calls": [],
    }
    assert ask("inout model/surface.f90:20 -p model")["outputs"] == ["lowest"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", 7), ("-DX", 3), ("-D X=1", 3), ("-DX=2", 5), ("-DX -UX", 7)],
)
def test_macros(options, expected):
    text = "subroutine s(y)\n#if X == 1\ny = 1\n#elif X == 2\ny = 2\n#else\ny = 3\n#endif\nend\n"
    Path("a.F90").write_text(text)
    assert lines(ask(f"accesses a.F90 {options}")["routines"][0]["accesses"]) == [expected]


def test_include_folders_form_and_line_length():
    Path("inc").mkdir()
    Path("inc/b.h").write_text(f"{'      Y = X':80}+ Z\n")
    Path("a.txt").write_text("C remark\n      SUBROUTINE S\n      INCLUDE 'b.h'\n      END\n")
    assert "inc/b.h:1" in fortflow("accesses a.txt --form fixed -I inc").err  # code is cut off
    for options, names in [("--line-length 72", "xy"), ("--line-length 132", "xyz")]:
        (routine,) = ask(f"accesses a.txt --form fixed -I inc {options}")["routines"]
        assert "".join(sorted(access["name"] for access in routine["accesses"])) == names
    (access,) = ask("flow inc/b.h:1 y -p a.txt --form fixed -I inc --line-length 72")["accesses"]
    assert (access["file"], access["kind"]) == ("inc/b.h", "write")


def test_distrust_intent():
    question = "flow model/transport.F90:31 radius -p model/state.f90"
    assert ask(question)["accesses"][0]["kind"] == "read"
    assert ask(f"{question} --distrust-intent")["accesses"][0]["kind"] == "readwrite"


def test_the_configuration_supplies_the_paths():
    assert fortflow("analyze").code == 2
    Path("other.toml").write_text('sources = ["model/state.f90"]\n')
    Path("fortflow.toml").write_text('sources = ["model"]\n')
    assert ask("analyze")["files"] == 5
    assert ask("analyze --config other.toml")["files"] == 1
    assert ask("flow model/main.f90:24 deposited")["accesses"][0]["implicit"]


def test_the_cache_and_the_jobs_change_no_answer():
    plain = ask("analyze model --no-cache --jobs 1")
    assert not Path(".fortflow_cache").exists()
    assert ask("analyze model --jobs 2") == ask("analyze model") == plain
    assert Path(".fortflow_cache").is_dir()


def test_time_trace():
    ask("flow model/surface.f90:20 lowest -p model --time-trace trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [e["args"]["count"] for e in events if e["name"] == "Total chains"] == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("analyse model", "'analyze'"),
        ("analyze absent", "absent: no such file"),
        ("analyze model --jobs many", "--jobs"),
        ("analyze model -D=1", "-D NAME"),
        ("analyze model --time-trace absent/t.json", "cannot write absent/t.json"),
        ("accesses model --routine stpe", "did you mean 'step'"),
        ("accesses model --routine state", "'state' is a module"),
        ("flow model/state.f90 z", "expected FILE:LINE"),
        ("flow model/state.f90:0 z", "expected FILE:LINE"),
        ("flow model/state.f90:1-2 z", "expected FILE:LINE"),
        ("flow model:1 z", "model"),
        ("flow model/state.f90:34 zz", "did you mean 'z'"),
        ("inout model/state.f90:a-b", "expected FILE:FIRST-LAST"),
        ("inout model/state.f90:28-46", "more than one routine"),
        ("effects model", "--routine"),
        ("graph model --routine step -o step.doc", ".svg"),
        ("graph model --routine step -o absent/step.dot", "cannot write"),
    ],
)
def test_bad_usage_and_unusable_input_give_2(arguments, message):
    code, _, err = fortflow(arguments)
    assert code == 2
    assert message in err
