"""Checks the answers that comments in a Fortran text expect, through the public API.

A comment `!@ ...` holds clauses separated by `;`. Each expects an exact set:

    first                   names this line
    defs x: first entry     also `uses` (with `exit`), `next` and `prev`; a line with no name
                            shows as its number
    kinds x: read write     of the accesses on this line
    calls: f g ?            the callees; `?` if some call is not complete
    before: x y             what is live; also `after`
    inputs first: x y       of the region from `first` to here; also `outputs` and `locals`

On the first line of a routine:

    reads: x g              also `writes`, `must` and `unknown`
    flags: io stops pure targets
    path g: first second    the lines of `write_path`, in order
    all x: read static      the kinds of all its accesses of `x`
    declares x: n wp        the names in the declaration of `x`

A word that ends in `~` is a permitted extra: no run gives it, and it may or may not be reported.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import fortflow

MARK = "!@"
RELATIONS = {"defs": "defs", "uses": "uses", "next": "next_accesses", "prev": "prev_accesses"}
EFFECTS = {"reads": "reads", "writes": "writes", "must": "must_writes", "unknown": "unknown_calls"}
FLAGS = {"io": "io", "stops": "stops", "pure": "pure", "targets": "pointer_targets"}


@contextmanager
def project_with(text: str, suffix: str = ".f90", **options: object) -> Iterator[fortflow.Project]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "case" + suffix)
        path.write_text(text)
        yield fortflow.Project(path, jobs=1, cache=False, config=False, **options)


def check(text: str, *, opaque: int = 0, **options: object) -> None:
    """Check every clause, and that exactly `opaque` statements could not be parsed."""
    rows = [line.partition(MARK) for line in dedent(text).strip("\n").splitlines()]
    clauses = [
        (number, clause.strip())
        for number, (_, _, comment) in enumerate(rows, 1)
        for clause in comment.split(";")
        if clause.strip()
    ]
    labels = {clause: number for number, clause in clauses if ":" not in clause}
    questions = [(number, clause) for number, clause in clauses if ":" in clause]
    assert questions
    wrong = []
    with project_with("".join(f"{code}\n" for code, _, _ in rows), **options) as project:
        for number, clause in questions:
            question, _, expected = clause.partition(":")
            found = answer(project, labels, number, *question.split())
            wanted = [word for word in expected.split() if not word.endswith("~")]
            needed = [word for word in found if word + "~" not in expected.split()]
            if needed != wanted if question.startswith("path") else set(needed) != set(wanted):
                wrong.append(f"line {number}: {clause}, but got: {' '.join(found)}")
        assert len(project.analyze().opaque_statements) == opaque
    assert not wrong, "\n".join(wrong)


def answer(
    project: fortflow.Project, labels: dict[str, int], line: int, what: str, name: str = ""
) -> list[str]:
    file = project.files[0]
    names = {number: label for label, number in labels.items()}

    def lines(accesses: list[fortflow.Access]) -> list[str]:
        return [names.get(each.location.line, str(each.location.line)) for each in accesses]

    if what in RELATIONS:
        accesses = project.accesses_at(file, line, name)
        found = lines([other for each in accesses for other in getattr(each, RELATIONS[what])()])
        found += ["entry"] * (what == "defs" and any(each.from_entry for each in accesses))
        return found + ["exit"] * (what == "uses" and any(each.to_exit for each in accesses))
    if what == "kinds":
        return [each.kind for each in project.accesses_at(file, line, name)]
    if what == "calls":
        calls = [call for call in project.calls() if call.location.line == line]
        found = [callee for call in calls for callee in call.callees]
        return found + ["?"] * (not all(call.complete for call in calls))
    if what in ("inputs", "outputs", "locals"):
        return getattr(project.region(file, labels[name], line), what)
    if what in ("before", "after"):
        statements = [each for routine in project.routines for each in routine.statements]
        (statement,) = [each for each in statements if each.location.line == line]
        return getattr(statement, f"live_{what}")()
    (unit,) = [each for each in project.routines + project.modules if each.location.line == line]
    if what == "all":
        return [each.kind for each in unit.accesses if each.name == name]
    if what == "declares":
        return unit.declaration(name).names
    if what == "flags":
        return [flag for flag, attribute in FLAGS.items() if getattr(unit.effects, attribute)]
    if what == "path":
        return lines(unit.effects.write_path(name))
    return getattr(unit.effects, EFFECTS[what])


def ask_everything(routine: fortflow.Routine, step: int = 1) -> list[object]:
    """Return the answer to every kind of question, about every `step`th access and statement."""
    effects = routine.effects
    answers: list[object] = [effects.write_path(name) for name in effects.writes[::step]]
    answers += [(call.callees, call.complete, call.location.line) for call in routine.calls()]
    for access in routine.accesses[::step]:
        answers += [access.kind, access.location.column, access.from_entry, access.to_exit]
        answers += [getattr(access, relation)() for relation in RELATIONS.values()]
    statements = routine.statements[::step]
    for first, last in zip(statements, statements[2:] + statements[-2:], strict=False):
        answers += [first.live_before(), first.live_after()]
        if first.location.file == last.location.file == routine.location.file:
            lines = sorted([first.location.line, last.location.line])
            answers.append(routine.region(*lines).inputs)
    return answers
