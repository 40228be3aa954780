"""Checks traces against comments in Fortran, which fortflow never sees.

    x = 1  !@ MARK
    != back MARK NAME: must MARK ... never MARK ...
    != forward MARK NAME: must MARK ... perhaps MARK ... never MARK ...

A `must` line has a step that is not in doubt, a `perhaps` line only steps that are, and a `never`
line none. `-` is the empty list.
"""

import re

import fortflow

EXPECTATION = re.compile(
    r"^ *!= (back|forward) (\w+) (\S+): must (.*?)(?: perhaps (.*?))? never (.*)$", re.MULTILINE
)


def check_traces(folder, text, suffix=".f90"):
    rows = [line.partition("!= ")[0].partition("!@ ") for line in text.splitlines()]
    marks = {mark.strip(): number for number, (_, _, mark) in enumerate(rows, 1) if mark}
    path = folder / f"case{suffix}"
    path.write_text("".join(f"{code}\n" for code, _, _ in rows))
    project = fortflow.Project(path, jobs=1, cache=False, config=False)
    expectations = EXPECTATION.findall(text)
    assert len(expectations) == text.count("!= ") > 0
    for way, start, name, *lists in expectations:
        steps = fortflow.trace(project, path, marks[start], name, forward=way == "forward")
        verdicts = dict.fromkeys((step.location.line for step in steps), "perhaps")
        verdicts |= {step.location.line: "must" for step in steps if not step.doubt}
        expected = {
            mark: verdict
            for verdict, words in zip(("must", "perhaps", "never"), lists, strict=True)
            for mark in set(words.split()) - {"-"}
        }
        found = {mark: verdicts.get(marks[mark], "never") for mark in expected}
        assert found == expected, f"{way} from {start}"
        assert steps.is_complete
    return project
