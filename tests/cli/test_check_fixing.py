"""What `check --fix` changes, and what it says."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest
from cli_running import fortflow
from toy_rules import routine, toy, with_toy_rules, write  # noqa: F401

import fortflow as library
from fortflow.checks import catalog, fixing


def test_it_prints_a_diff_and_changes_nothing():
    write("a.f90", routine("bad = 1"))
    assert fortflow("check a.f90 --fix") == (
        0,
        "--- a/a.f90\n+++ b/a.f90\n@@ -1,3 +1,3 @@\n subroutine s\n-bad = 1\n+good = 1\n end\n",
        "check: 1 finding fixed, 1 file would change\n",
    )
    assert Path("a.f90").read_text() == routine("bad = 1")


def test_fixes_that_overlap_or_lead_to_others_end_in_one_run():
    write("a.f90", routine("bad1 = bad2 + worse3", "worse4 = 1"))
    assert fortflow("check a.f90 --fix --write") == (
        0,
        "",
        "check: 6 findings fixed, 1 file changed\n",
    )
    assert Path("a.f90").read_text() == routine("good1 = good2 + good3", "good4 = 1")
    assert fortflow("check a.f90 --fix") == (
        0,
        "",
        "check: 0 findings fixed, 0 files would change\n",
    )


def test_the_rounds_do_not_grow_with_the_findings():
    def sweeps(count):
        write("a.f90", routine(*["bad = worse"] * count))
        project = library.Project("a.f90", cache=False)
        assert project.fix().check() == []
        return project.counts["bad"]

    assert sweeps(50) == sweeps(1)


@pytest.mark.parametrize(
    ("local", "text", "rounds"),
    [
        (True, routine("bad = 1") + routine("poor = 1", name="t"), 1),
        (True, routine("bad = 1", "contains", "subroutine t", "poor = 1", "end"), 1),
        (True, routine("bad = 1", "poor = 1"), 2),
        (True, "subroutine s\nbad = 1; end; subroutine t; poor = 1\nend\n", 2),
        (False, routine("bad = 1") + routine("poor = 1", name="t"), 2),
    ],
)
def test_only_local_rules_share_a_round_and_only_in_different_units(local, text, rounds):
    catalog.RULES.update(
        bad=toy("bad", becomes="good", local=True), poor=toy("poor", becomes="rich", local=local)
    )
    write("a.f90", text)
    with patch("fortflow.checks.fixing.plan_fixes", side_effect=fixing.plan_fixes) as planned:
        fixed = library.Project("a.f90", cache=False).fix(select="bad,poor")
    assert planned.call_count == rounds
    assert fixed.check(select="bad,poor") == []


def test_what_is_refused_remains_and_is_told_once():
    write("a.f90", routine("badly = 1", "badabi = 1", "worse = 1"))
    code, out, err = fortflow("check a.f90 --fix -o b.f90")
    assert Path("b.f90").read_text() == routine("badly = 1", "badabi = 1", "good = 1")
    assert code == 1 and out.count("[bad]") == 2
    assert err.splitlines() == [
        "a.f90:2:1: refused: it is past help [toy-refusal]",
        "a.f90:3:1: refused: it changes the ABI; --unsafe-fixes allows that [fix-unsafe]",
        "check: 2 findings fixed, 2 left, 2 refused, 1 file changed",
    ]


def test_unsafe_fixes_need_asking_for():
    write("a.f90", routine("badabi = 1"))
    assert fortflow("check a.f90 --fix --unsafe-fixes --write").code == 0
    assert Path("a.f90").read_text() == routine("goodabi = 1")


def test_findings_stay_out_of_the_diff():
    write("a.f90", routine("badly = 1", "bad = 1"))
    code, out, err = fortflow("check a.f90 --fix")
    assert code == 1 and out.endswith("+good = 1\n end\n") and "`badly` is poor" in err


def test_json_has_the_findings_that_remain_and_the_rewrite():
    write("a.f90", routine("badly = 1", "bad = 1"))
    answer = json.loads(fortflow("check a.f90 --fix --format json").out)
    assert [finding["line"] for finding in answer["findings"]] == [2]
    assert [refusal["code"] for refusal in answer["refusals"]] == ["toy-refusal"]
    assert answer["files"] == ["a.f90"] and "+good = 1" in answer["diff"]


def test_what_is_allowed_known_or_included_is_not_fixed():
    write("a.f90", routine("bad1 = 1"))
    fortflow("check a.f90 --baseline known.json --update-baseline")
    kept = ["bad1 = 1", "bad2 = 1 ! fortflow: allow(bad)", "include 'x.h'"]
    write("a.f90", routine("bad0 = 1", *kept))
    write("x.h", "bad3 = 1\n")
    code, _, err = fortflow("check a.f90 --baseline known.json --fix --write")
    assert code == 1 and "[edit-in-include]" in err
    assert Path("a.f90").read_text() == routine("good0 = 1", *kept)
    assert Path("x.h").read_text() == "bad3 = 1\n"


def test_fixes_that_never_end_change_nothing():
    catalog.RULES["good"] = toy("good", becomes="bad")
    write("a.f90", routine("bad = 1"))
    code, _, err = fortflow("check a.f90 --fix --write")
    assert code == 2 and err.startswith("error: a.f90: fixes are still changing it")
    assert Path("a.f90").read_text() == routine("bad = 1")


def test_the_api_returns_a_snapshot():
    write("a.f90", routine("badabi = worse"))
    project = library.Project("a.f90")
    safe = project.fix()
    assert "+badabi = good" in safe.diff() and [r.code for r in safe.refusals] == ["fix-unsafe"]
    assert project.fix(unsafe=True).check() == [] and len(project.check()) == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "--write",
        "-o b.f90",
        "--unsafe-fixes",
        "--fix --write -o b.f90",
        "--fix --format sarif",
        "--fix --update-baseline --baseline b",
        "--update-baseline",
    ],
)
def test_bad_usage(arguments):
    write("a.f90", routine("bad = 1"))
    code, out, err = fortflow(f"check a.f90 {arguments}")
    assert (code, out) == (2, "") and "Usage:" in err
