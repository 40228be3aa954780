"""Which findings `check` reports: the choice of rules, allow comments, includes and baselines."""

import json
from pathlib import Path

import pytest
from cli_running import fortflow
from toy_rules import found, routine, with_toy_rules, write  # noqa: F401

import fortflow as library

EVERYTHING = routine("bad = 1", "fussy = 1", "worse = 1")


@pytest.mark.parametrize(
    ("table", "arguments", "rules"),
    [
        ("", "", "bad worse"),
        ("", "--select all", "bad fussy worse"),
        ("", "--select dataflow", "bad"),
        ("", "--select default,fussy", "bad fussy worse"),
        ("", "--select FUSSY --select compile-time", "fussy worse"),
        ("", "--ignore bad", "worse"),
        ("", "--select all --ignore dataflow", "worse"),
        ("", "--select bad --ignore dataflow", "bad"),
        ("", "--select bad,worse --ignore bad", "worse"),
        ('select = ["dataflow", "fussy"]', "", "bad fussy"),
        ('select = ["fussy"]', "--select worse", "worse"),
        ('select = ["all"]\nignore = ["bad"]', "--ignore worse", "fussy"),
        ('ignore = ["bad"]', "--select bad", "bad"),
    ],
)
def test_selection(table, arguments, rules):
    write("a.f90", EVERYTHING)
    write("fortflow.toml", f'sources = ["a.f90"]\n[check]\n{table}')
    assert found(arguments, "rule") == rules.split()


def test_an_unknown_name_gets_a_suggestion():
    write("a.f90", EVERYTHING)
    advice = "unknown rule 'worze'; did you mean 'worse'?\n"
    for command in (
        "check a.f90 --select bad,worze",
        "check a.f90 --ignore worze",
        "explain worze",
    ):
        assert fortflow(command) == (2, "", f"error: {advice}")
    write("fortflow.toml", '[check]\n\nignore = ["worze"]')
    assert fortflow("check a.f90") == (2, "", f"error: fortflow.toml:3: {advice}")


def test_the_size_threshold():
    write("a.f90", routine("large = 1", "largest = 1"))
    assert found("a.f90") == []
    write("fortflow.toml", "[check]\nsize-threshold = 6")
    assert found("a.f90") == ["large 3"]
    assert found("a.f90 --size-threshold 5") == ["large 2", "large 3"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_allow_in_free_form(ending):
    text = """\
        subroutine s
          bad1 = 1  ! fortflow: allow(bad)
          bad2 = 1
          ! fortflow: allow(worse, bad) since it must be
          ! Other comments, blank lines and directives may come between.

          !$omp atomic
          bad3 = worse
          bad4 = 1 + &
            ! FORTFLOW : ALLOW ( BAD )
            2
          x = 1 + & ! first, and then fortflow: allow(dataflow)
            bad5 + worse
          bad6 = len('! fortflow: allow(bad)')
          ! fortflow: allow(bad)
          !$ x = 1
          bad7 = 1
          bad8 = worse ! fortflow: allow(all)
        end
        """
    Path("a.f90").write_text(text, newline=ending)
    assert found("a.f90") == ["bad 3", "worse 13", "bad 14", "bad 14", "bad 17"]


def test_allow_in_fixed_form():
    lines = [
        "      SUBROUTINE S",
        "C     fortflow: allow(bad)",
        "      BAD1 = 1",
        "      BAD2 = 1",
        "* fortflow: allow(bad)",
        "   10 X = 1 +",
        "     &  BAD3",
        "      BAD4 = 1 +",
        "     !  2 ! fortflow: allow(bad)",
        "      BAD5 = 1",
        "      BAD6 = 1".ljust(72) + "! fortflow: allow(bad)",
        "      END",
    ]
    Path("a.f").write_text("\n".join(lines))
    assert found("a.f") == ["bad 4", "bad 10"]


def test_allow_on_a_unit_covers_all_of_it():
    inner = routine("bad = worse", name="t")
    write("a.f90", f"! fortflow: allow(bad)\nmodule m\ncontains\n{inner}end\n{routine('bad = 1')}")
    write("b.f90", "bad1 = 1 ! fortflow: allow(bad)\nbad2 = 1\nend\n")
    assert found("a.f90 b.f90") == ["worse 5", "bad 9", "bad 2"]


def test_a_mistyped_allow_is_pointed_out():
    write("a.f90", routine("worse = 1 ! fortflow: allow(worze)"))
    code, _, err = fortflow("check a.f90")
    assert code == 1 and "warning: a.f90:2: unknown rule 'worze'; did you mean 'worse'?" in err


def test_a_shared_include_is_reported_once():
    write("shared.h", "bad1 = 1\nbad2 = 1 ! fortflow: allow(bad)\n")
    for name in "ab":
        write(f"{name}/{name}.f90", routine("include '../shared.h'", "bad3 = 1", name=name))
    assert found("a b", "file", "line") == ["a/a.f90 3", "b/b.f90 3", "a/../shared.h 1"]


def test_context_is_not_reported_and_a_bad_file_stops_no_other():
    write("a.f90", routine("bad = 1"))
    write("b.f90", routine("bad = 1", name="t"))
    write("c.f90", "\0")
    assert found("a.f90 -p b.f90", "file") == ["a.f90"]
    code, out, err = fortflow("check c.f90 a.f90")
    assert code == 2 and out.startswith("a.f90:2:1") and "error: c.f90:1:" in err


def test_the_api():
    write("a.f90", EVERYTHING)
    project = library.Project("a.f90")
    bad, worse = project.check()
    assert str(bad) == "a.f90:2:1: `bad` is poor [bad]" and bad.location.source_line == "bad = 1"
    assert [str(note) for note in worse.notes] == ["a.f90:1:1: in here"]
    assert {*project.check(select="all", ignore=["fussy"])} == {bad, worse}
    assert project.check(select=[]) == []
    with pytest.raises(library.InputError, match="at least 1"):
        project.check(size_threshold=0)


def adopt(*statements):
    write("src/a.f90", routine(*statements))
    write("fortflow.toml", 'sources = ["src"]\n[check]\nbaseline = "known.json"')
    count = len(statements)
    assert fortflow("check --update-baseline") == (
        0,
        "",
        f"check: {count} findings recorded in known.json\n",
    )


def test_the_format_of_a_baseline():
    adopt("worse=1", "  BAD  = 2")
    assert Path("known.json").read_text() == (
        '{"version": 1, "findings": [\n'
        '{"file": "src/a.f90", "unit": "s", "rule": "bad", "name": "bad", "code": "bad = 2"},\n'
        '{"file": "src/a.f90", "unit": "s", "rule": "worse", "name": "worse", "code": "worse=1"}\n'
        "]}\n"
    )


@pytest.mark.parametrize(
    ("statements", "new"),
    [
        (["x = 0", "", "    bad = 2", "bad = 1"], []),
        (["bad = 3", "bad = 1", "bad = 2"], ["bad 2"]),
        (["bad = 1", "bad = 1", "bad = 2"], ["bad 3"]),
        (["bad = 1 + x", "bad = 2"], []),
        (["bad = 1", "bad2 = 2"], ["bad 3"]),
        (["bad = 1", "end", "subroutine t", "bad = 2"], ["bad 5"]),
    ],
)
def test_a_baseline_hides_only_what_it_holds(statements, new):
    adopt("bad = 1", "bad = 2")
    write("src/a.f90", routine(*statements))
    assert found("") == new


def test_a_baseline_holds_from_any_folder_and_can_be_turned_off(monkeypatch):
    adopt("bad = 1", "bad = 2")
    monkeypatch.chdir("src")
    assert fortflow("check a.f90") == (
        0,
        "",
        "check: 0 findings in 1 file, and 2 in the baseline\n",
    )
    assert len(found("--baseline ''")) == len(library.Project().check(baseline=False)) == 2


def test_an_update_keeps_what_it_did_not_check():
    adopt("bad = 1", "worse = 2")
    for name in "bc":
        write(f"src/{name}.f90", routine("bad = 1", name=name))
    fortflow("check src/b.f90 src/c.f90 --update-baseline")
    write("src/a.f90", routine())
    Path("src/c.f90").unlink()
    fortflow("check src/a.f90 --select bad --update-baseline")
    entries = json.loads(Path("known.json").read_text())["findings"]
    assert [(e["file"], e["rule"]) for e in entries] == [
        ("src/a.f90", "worse"),
        ("src/b.f90", "bad"),
    ]


def test_a_baseline_takes_text_that_is_not_utf8():
    Path("a.f90").write_bytes(routine("bad = 1 ! caf\xe9").encode("latin-1"))
    fortflow("check a.f90 --baseline known.json --update-baseline")
    assert found("a.f90 --baseline known.json") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2, "other": 1}', ": the baseline has version 2"),
        ('{"version": 1}', ": not a baseline: Object missing required field `findings`"),
        ("{\n<<<<<<< HEAD\n", ":2: not a baseline"),
        ("[]", ": not a baseline"),
    ],
)
@pytest.mark.parametrize("update", ["", "--update-baseline"])
def test_what_is_no_baseline_is_an_error_and_is_left_alone(text, message, update):
    write("a.f90", EVERYTHING)
    write("known.json", text)
    code, _, err = fortflow(f"check a.f90 --baseline known.json {update}")
    assert code == 2 and err.startswith(f"error: known.json{message}")
    assert Path("known.json").read_text() == text


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("ancestor", [[], ["||||||| base", "{old}"]])
def test_an_update_settles_a_conflict_and_keeps_both_sides(ancestor, ending):
    for name in "abc":
        write(f"{name}.f90", routine("bad = 1"))
    fortflow("check . --select all --baseline known.json --update-baseline")
    whole = Path("known.json").read_text()
    head, a, b, c, tail = whole.splitlines()
    rows = [head, "<<<<<<< HEAD", b, a.rstrip(","), *ancestor, "=======", b, c, ">>>>>>> x", tail]
    Path("known.json").write_bytes(ending.join(rows).encode())

    code, _, err = fortflow("check . --baseline known.json")
    assert code == 2 and "merge conflict" in err
    assert fortflow("check a.f90 --select all --baseline known.json --update-baseline")[0] == 0
    assert Path("known.json").read_text() == whole


def test_an_update_fills_an_empty_baseline():
    write("a.f90", EVERYTHING)
    write("known.json", "")
    code, _, err = fortflow("check a.f90 --baseline known.json")
    assert code == 2 and "is empty" in err
    assert fortflow("check a.f90 --baseline known.json --update-baseline")[0] == 0
    assert fortflow("check a.f90 --baseline known.json")[0] == 0


def test_a_missing_baseline_is_an_error():
    write("a.f90", EVERYTHING)
    code, _, err = fortflow("check a.f90 --baseline known.json")
    assert code == 2 and "--update-baseline" in err
