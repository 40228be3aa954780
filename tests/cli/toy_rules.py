"""Rules that look for words, so that the tests of `check` itself depend on no analysis.

`bad` is fixed to `good`, and `worse` to `bad`. `badly` is refused, and `badabi` is unsafe.
"""

import json
import re
from functools import partial
from pathlib import Path
from textwrap import dedent

import pytest
from cli_running import fortflow

from fortflow.checks import catalog
from fortflow.checks.rule import Rule, note
from fortflow.edit.edits import Edit, Refused


def _find(word, inspection):
    file = inspection.file
    for unit in file.units:
        own = unit.scope.unit
        for stmt in own.body:
            for match in re.finditer(rf"(?i){word}\w*", stmt.line.text):
                message = f"`{match[0]}` is large" if word == "large" else f"`{match[0]}` is poor"
                if word != "large" or len(match[0]) >= inspection.size_threshold:
                    notes = [note(file, own.line, 0, "in here")] * (word == "worse")
                    subject = (stmt.line, match)
                    inspection.report(
                        unit, stmt.line, match.start(), message, notes=notes, subject=subject
                    )


def _fix(old, new, fixer, hits):
    """It replaces the whole statement, so two fixes in one overlap."""
    for hit in hits:
        line, match = hit.subject
        with fixer.fixing(hit) as fix:
            span = line.exact(0, len(line.text))
            text = line.text[: match.start()] + new + line.text[match.start() + len(old) :]
            fix.edits.append(Edit(span.file, span.start, span.end, text))
            if match[0] == "badly":
                raise Refused("toy-refusal", "it is past help")
            fix.unsafe = "it changes the ABI" * (match[0] == "badabi")


def toy(word, group="dataflow", becomes=None, **more):
    fix = becomes and partial(_fix, word, becomes)
    page = f"All about {word}."
    find = partial(_find, word)
    return Rule(name=word, group=group, summary="Poor.", page=page, find=find, fix=fix, **more)


@pytest.fixture(autouse=True)
def with_toy_rules(tmp_path, monkeypatch):
    """Import this to work in an empty folder, with these rules alone."""
    real = dict(catalog.RULES)
    catalog.RULES.clear()
    rules = [toy("bad", becomes="good"), toy("fussy", default=False)]
    rules += [toy("worse", "compile-time", "bad"), toy("large", "compile-time")]
    catalog.RULES.update({rule.name: rule for rule in rules})
    monkeypatch.chdir(tmp_path)
    yield
    catalog.RULES.clear()
    catalog.RULES.update(real)


def write(name, text):
    """Line 1 is the first that is not empty."""
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(text).lstrip("\n"))


def routine(*statements, name="s"):
    return "".join(f"{line}\n" for line in [f"subroutine {name}", *statements, "end"])


def found(arguments, *fields):
    """Return the fields of each finding, by default its rule and line."""
    code, out, _ = fortflow(f"check {arguments} --format json")
    findings = json.loads(out)["findings"]
    assert code == bool(findings)
    return [" ".join(str(each[key]) for key in fields or ("rule", "line")) for each in findings]
