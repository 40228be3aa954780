"""Findings as a SARIF 2.1.0 log.

Invariant: text from a user's file stays text. It never reads as a placeholder or a link.
"""

import os
from collections import Counter
from hashlib import sha256
from typing import Any
from urllib.parse import quote

import fortflow
from fortflow.api.checking import Rule
from fortflow.cli.excerpts import width_at
from fortflow.cli.findings import portable
from fortflow.cli.output import as_text

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"bug": "error", "risk": "warning", "tidy-up": "note"}
_IN_LINK = str.maketrans({each: "\\" + each for each in "\\[]"})

Data = dict[str, Any]


def log(
    findings: list[fortflow.Finding], rules: list[Rule], failed: list[fortflow.Problem]
) -> Data:
    driver = {"name": "fortflow", "version": fortflow.__version__, "rules": list(map(_rule, rules))}
    numbers = {rule.name: number for number, rule in enumerate(rules)}
    seen: Counter[str] = Counter()
    invocation = {
        "executionSuccessful": not failed,
        "toolExecutionNotifications": list(map(_failure, failed)),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, numbers[finding.rule], seen) for finding in findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> Data:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.page.strip(), "markdown": rule.page.strip()},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {"tags": [rule.group, rule.severity]},
    }


def _result(finding: fortflow.Finding, rule_index: int, seen: Counter[str]) -> Data:
    notes = list(enumerate(finding.notes, 1))
    links = [f"[{_plain(note.message).translate(_IN_LINK)}]({number})" for number, note in notes]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": "; ".join([_message(finding.message)["text"], *links])},
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": number, **_location(note.location), "message": _message(note.message)}
            for number, note in notes
        ],
        "partialFingerprints": {"fortflowFinding/v1": _fingerprint(finding, seen)},
    }


def _fingerprint(finding: fortflow.Finding, seen: Counter[str]) -> str:
    """Hash what a baseline knows a finding by, and number those that are alike in it."""
    at = finding.location
    name = "".join(finding.message.split("`")[1:2]).lower()
    parts = [portable(at.file), finding.unit, finding.rule, name, *at.source_line.lower().split()]
    digest = sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:32]
    seen[digest] += 1
    return f"{digest}:{seen[digest]}"


def _failure(problem: fortflow.Problem) -> Data:
    place = {"artifactLocation": _artifact(problem.file)}
    if problem.line:
        place["region"] = {"startLine": problem.line}
    message = _message(problem.message)
    return {"level": "error", "message": message, "locations": [{"physicalLocation": place}]}


def _location(at: fortflow.Location) -> Data:
    region = {"startLine": at.line, "startColumn": at.column, "endColumn": at.column + width_at(at)}
    return {"physicalLocation": {"artifactLocation": _artifact(at.file), "region": region}}


def _artifact(file: str) -> Data:
    path = portable(file)
    return {"uri": "file://" * os.path.isabs(path) + quote(os.fsencode(path))}


def _message(text: str) -> Data:
    return {"text": _plain(text).replace("](", "] (")}


def _plain(text: str) -> str:
    return as_text([text]).rstrip().replace("{", "{{").replace("}", "}}")
