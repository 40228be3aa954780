"""The examples in the manuals run, and print what the manuals say."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import pytest
from cli_running import ROOT, fortflow, in_a_copy_of_the_model, needs_dot  # noqa: F401

import fortflow as library
from fortflow.checks.catalog import RULES
from fortflow.project.configuration import read_configuration

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PROMISED = Path(__file__).with_name("promised.txt").read_text()


def page(name):
    return PAGES[ROOT / "docs" / name]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


SESSIONS = [
    pytest.param(block, id=block.partition("\n")[0], marks=[needs_dot] * (".svg" in block))
    for text in PAGES.values()
    for block in blocks("console", text)
    if block.startswith("$ fortflow") and " examples/" in block.partition("\n")[0]
]


@pytest.fixture(autouse=True)
def beside_the_examples(in_a_copy_of_the_model):  # noqa: F811
    shutil.rmtree("model")
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("session", SESSIONS)
def test_commands(session):
    for step in session.split("$ fortflow ")[1:]:
        command, _, output = step.partition("\n")
        code, out, err = fortflow(command)
        assert code < 2 and out + err == output


@pytest.mark.parametrize("name", [path.name for path, text in PAGES.items() if ">>> " in text])
def test_python_sessions(name):
    text = page(name).replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_the_python_example_in_the_readme(capsys):
    exec(blocks("python", PAGES[ROOT / "README.md"])[0], {})
    assert "+    deposited = deposited + (loss * dz)" in capsys.readouterr().out


def test_the_configurations_open():
    for folder in ("src", "lib/solver.f", "stubs"):
        Path(folder).mkdir(parents=True)
    general, check = blocks("toml", page("configuration.md") + page("check.md"))
    Path("fortflow.toml").write_text(general + check)
    assert read_configuration("fortflow.toml").check.size_threshold == 5000
    Path("a.f90").write_text("end")
    assert library.Project("a.f90").check(baseline=False) == []


def test_the_allow_comments_allow_something():
    (text,) = blocks("fortran", page("check.md"))
    Path("with.f90").write_text(text)
    Path("without.f90").write_text(text.replace("fortflow:", ""))
    rules = re.findall(r"allow\((.*)\)", text)
    assert library.Project("with.f90").check(select=rules) == []
    assert [each.rule for each in library.Project("without.f90").check(select=rules)] == rules


def test_the_page_of_rules_is_what_explain_says(capsys):
    runpy.run_path(str(ROOT / "scripts" / "rules"))
    assert capsys.readouterr().out == page("rules.md"), "run scripts/rules > docs/rules.md"


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_finds_the_example_on_its_page(rule):
    Path("a.f90").write_text(blocks("fortran", RULES[rule].page)[0])
    assert library.Project("a.f90").check(select=rule)


def test_the_manual_names_all_that_is_promised():
    def missing(pattern, text):
        return set(re.findall(pattern, PROMISED, re.M)) - set(re.findall(r"[\w-]+", text))

    everything = "".join(PAGES.values())
    assert not missing(r"^python (?:\w+\.)?([A-Za-z]\w*)\b(?!\.)", page("python-api.md"))
    assert not missing(r"^command \w+ (-\S+)", page("commands.md"))
    assert not missing(r"^json \w+ \S*\.(\w+) ", everything)
    assert not missing(r"^configuration (?:\w+\.)?(\S+)", everything)


def test_links_lead_somewhere_and_every_page_is_in_the_readme():
    linked = set()
    for path, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), f"{path.name}: {file}"
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, "").lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{path.name}: {file}#{anchor}"
            linked |= {target} if path.name == "README.md" else set()
    assert set(PAGES) - linked == {ROOT / "README.md"}
