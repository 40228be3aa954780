"""The examples in the manuals run, and print what the manuals say."""

import doctest
import re
import shutil
from pathlib import Path

import pytest
from cli_running import ROOT, fortflow, in_a_copy_of_the_model, needs_dot  # noqa: F401

import fortflow as library

README = (ROOT / "README.md").read_text()
COMMANDS = README + (ROOT / "docs" / "commands.md").read_text()
API = (ROOT / "docs" / "python-api.md").read_text()
EXAMPLES = [
    pytest.param(command, output, id=command, marks=[needs_dot] * (".svg" in command))
    for command, output in re.findall(r"^\$ fortflow (.*)\n((?:(?!\$ |```).*\n)*)", COMMANDS, re.M)
]


@pytest.fixture(autouse=True)
def beside_the_examples(in_a_copy_of_the_model):  # noqa: F811
    Path("examples").mkdir()
    shutil.move("model", "examples")
    shutil.copytree(ROOT / "examples" / "recipes", "examples/recipes")


@pytest.mark.parametrize(("command", "output"), EXAMPLES)
def test_command(command, output):
    code, out, err = fortflow(command)
    assert (code, out + err) == (0, output)


def test_python_examples():
    examples = doctest.DocTestParser().get_doctest(API.replace("```", ""), {}, "api", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


def test_the_python_example_in_the_readme(capsys):
    exec(re.findall(r"```python\n(.*?)```", README, re.S)[0], {})
    assert "+    deposited = deposited + (loss * dz)" in capsys.readouterr().out


def test_the_manual_names_all_that_is_public():
    names = set(library.__all__)
    for name in library.__all__:
        public = getattr(library, name)
        if isinstance(public, type):
            names.update(member for member in vars(public) if not member.startswith("_"))
    assert names <= set(re.findall(r"\w+", API))
