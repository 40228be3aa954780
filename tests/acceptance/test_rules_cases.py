"""The acceptance cases of the rules about parallel code and the whole program.

A mark is met by a finding on its line, or by one with a note there.
"""

from pathlib import Path

import pytest

from marked_findings import FLOW_RULES, MARK, project_of

CASES = sorted(Path(__file__).with_name("rules").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_exactly_the_marked_findings(case):
    lines = list(enumerate(case.read_text().splitlines(), 1))
    wanted = {(number, line.partition(MARK)[2]) for number, line in lines if MARK in line}
    silent = [rule for _, line in lines for rule in line.partition("! expect: no ")[2].split()]
    met = set()
    for finding in project_of(case).check(select=[*FLOW_RULES, *silent, *(r for _, r in wanted)]):
        marks = wanted & {(each.location.line, finding.rule) for each in [finding, *finding.notes]}
        assert marks, f"false: {finding}"
        met |= marks
    assert met == wanted
