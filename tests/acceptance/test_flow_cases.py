"""Small programs with model-labelled answers, which must all be given exactly.

A case states its expectations in comments, which fortflow never sees:

    != defs 8 a: must 6 7 never entry     a relation of the accesses of `a` on line 8
    != access s n: read static            every kind of access to `n` in routine `s`
    != callee 12: add_int add_real        every procedure that line 12 may call

`-` is the empty list. `entry` and `exit` stand for `from_entry` and `to_exit`.
"""

from pathlib import Path

import pytest

import fortflow

CASES = sorted((Path(__file__).parent / "flow").iterdir())
MARK = "!= "
RELATIONS = {
    "defs": fortflow.Access.defs,
    "uses": fortflow.Access.uses,
    "next": fortflow.Access.next_accesses,
    "prev": fortflow.Access.prev_accesses,
}


def words(text: str) -> set[str]:
    return set(text.split()) - {"-"}


def related(project: fortflow.Project, relation: str, line: str, name: str) -> set[str]:
    found = set()
    for access in project.accesses_at(project.files[0], int(line), name):
        found.update(str(other.location.line) for other in RELATIONS[relation](access))
        if relation == "defs" and access.from_entry:
            found.add("entry")
        if relation == "uses" and access.to_exit:
            found.add("exit")
    return found


def check(project: fortflow.Project, expectation: str) -> tuple[bool, set[str]]:
    """Return whether it holds, and the answer that was given."""
    question, answer = expectation.split(": ")
    match question.split():
        case ["access", routine, name]:
            accesses = project.routine(routine).accesses
            found = {access.kind for access in accesses if access.name == name}
        case ["callee", line]:
            calls = [call for call in project.calls() if call.location.line == int(line)]
            found = {callee for call in calls for callee in call.callees}
        case [relation, line, name]:
            found = related(project, relation, line, name)
            must, never = answer.removeprefix("must ").split(" never ")
            return words(must) <= found and not words(never) & found, found
    return found == words(answer), found


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_expectation_holds(case, tmp_path):
    rows = [line.partition(MARK) for line in case.read_text().splitlines()]
    expectations = [expectation for _, _, expectation in rows if expectation]
    assert expectations
    path = tmp_path / case.name
    path.write_text("".join(f"{code}\n" for code, _, _ in rows))
    project = fortflow.Project(path, jobs=1, cache=False, config=False)

    results = {expectation: check(project, expectation) for expectation in expectations}

    assert not {text: sorted(found) for text, (holds, found) in results.items() if not holds}
    assert not project.analyze().opaque_statements
