"""`fortflow clones`, as a question and as a rewrite."""

import shutil
from pathlib import Path

import pytest
from cli_running import ROOT, ask, fortflow, in_a_copy_of_the_model  # noqa: F401


@pytest.fixture(autouse=True)
def beside_a_case(in_a_copy_of_the_model):  # noqa: F811
    shutil.copy(ROOT / "tests/acceptance/clones/one_variable_in_two_roles.f90", "m.f90")


def spread_over_files():
    lines = Path("m.f90").read_text().splitlines(keepends=True)
    Path("apart").mkdir()
    for name in "pqr":
        text = [f"subroutine {name}\n", *lines[6:19], "end\n"]
        Path("apart", f"{name}.f90").write_text("".join(text))


def test_text():
    assert fortflow("clones m.f90").out.splitlines() == [
        "group 1: 3 copies of 12 statements, saving about 12",
        "  m.f90:8-19",
        "  m.f90:21-32",
        "  m.f90:34-45",
        "  differs: a | b | a",
        "           b | a | c",
        "",
        "1 group, saving about 12 statements",
    ]


def test_json():
    (group,) = ask("clones m.f90")["groups"]
    assert (group["group"], group["statements"], group["saved"]) == (1, 12, 12)
    assert group["regions"][0] == {"file": "m.f90", "first": 8, "last": 19}
    assert ask("clones m.f90 --min-statements 13") == {"groups": []}


def test_only_write_changes_the_file():
    before = Path("m.f90").read_text()
    code, out, err = fortflow("clones m.f90 --outline --group 1 --name mix")
    assert (code, err) == (0, "clones: 1 group folded, 1 file would change\n")
    assert (out.count("call mix("), Path("m.f90").read_text()) == (3, before)
    assert fortflow("clones m.f90 --outline --write").code == 0
    assert ask("clones m.f90") == {"groups": []}


def test_a_group_that_is_left_is_a_refusal_only_if_it_was_picked():
    spread_over_files()
    code, _, err = fortflow("clones apart --outline")
    assert (code, "1 spread over modules" in err) == (0, True)
    code, _, err = fortflow("clones apart --outline --group 1")
    assert (code, "[clones-apart]" in err) == (1, True)


@pytest.mark.parametrize(
    "options",
    [
        "--group 2",
        "--write",
        "--outline --name mix",
        "--min-statements 1",
        "--outline --write -o x",
    ],
)
def test_bad_usage(options):
    assert fortflow(f"clones m.f90 {options}").code == 2
