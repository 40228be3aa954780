"""Every question has an answer, however wrong the program is."""

import ast
import random
import re
from pathlib import Path

import pytest

from marked_fortran import MARK, ask_everything, project_with

TESTS = Path(__file__).parents[1]
TOKEN = re.compile(r"\w+|=>|::|\S")


def marked_programs() -> list[list[str]]:
    """Return the lines of each program that the other tests of these layers check."""
    files = sorted([*TESTS.glob("analysis/*.py"), *TESTS.glob("semantics/*.py")])
    return [
        [line.partition(MARK)[0].strip() for line in node.value.splitlines()]
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and MARK in node.value
    ]


PROGRAMS = marked_programs()


def mutate(rng: random.Random) -> str:
    lines = list(rng.choice(PROGRAMS))
    words = re.findall(r"\w+", "\n".join(lines))
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(lines))
        tokens = list(TOKEN.finditer(lines[at]))
        choice = rng.random()
        if choice < 0.3:
            lines.insert(at, rng.choice(rng.choice([lines, rng.choice(PROGRAMS)])))
        elif choice < 0.45 or not tokens:
            lines[at] = ""
        else:
            start, stop = rng.choice(tokens).span()
            new = rng.choice(words) + rng.choice(["", "", "", "(1)", "(:)", "%a", "()"])
            lines[at] = lines[at][:start] + new + lines[at][stop:]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(20))
def test_no_question_raises(seed):
    rng = random.Random(seed)
    for _ in range(20):
        with project_with(mutate(rng)) as project:
            project.analyze()
            for routine in project.routines:
                ask_everything(routine)
