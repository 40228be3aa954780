"""Checks the findings that `!= RULE...` comments in a Fortran file expect, as an exact set."""

from pathlib import Path

import fortflow

MARK = "!= "
FLOW_RULES = ["uninitialised", "dead-store", "intent-violation"]


def project_of(*paths: Path, **options: object) -> fortflow.Project:
    return fortflow.Project(*paths, jobs=1, cache=False, config=False, **options)


def check_findings(path: Path, **options: object) -> None:
    """A first line `! select: RULE...` chooses other rules than `FLOW_RULES`."""
    lines = path.read_text("latin-1").splitlines()
    select = lines[0].partition("! select:")[2].split() or FLOW_RULES
    wanted = [
        (number, rule)
        for number, line in enumerate(lines, 1)
        for rule in line.partition(MARK)[2].split()
    ]
    findings = project_of(path, **options).check(select=select)
    found = [(each.location.line, each.rule) for each in findings]
    missed = [f"missed {rule}: {n}: {lines[n - 1]}" for n, rule in wanted if (n, rule) not in found]
    false = [f"false {rule}: {n}: {lines[n - 1]}" for n, rule in found if (n, rule) not in wanted]
    assert not missed + false, "\n".join(missed + false)
    assert sorted(found) == sorted(wanted)
