"""Findings as a SARIF 2.1.0 log.

Invariant: text from a user's file stays text. It never reads as a placeholder or a link.
"""

import os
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

Data = dict[str, Any]


def log(
    findings: list[fortflow.Finding], rules: list[Rule], failed: list[fortflow.Problem]
) -> Data:
    driver = {"name": "fortflow", "version": fortflow.__version__, "rules": list(map(_rule, rules))}
    numbers = {rule.name: number for number, rule in enumerate(rules)}
    invocation = {
        "executionSuccessful": not failed,
        "toolExecutionNotifications": list(map(_failure, failed)),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, numbers[finding.rule]) for finding in findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> Data:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.page.strip(), "markdown": rule.page.strip()},
        "properties": {"tags": [rule.group]},
    }


def _result(finding: fortflow.Finding, rule_index: int) -> Data:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": "warning",
        "message": _message(finding.message),
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": number, **_location(note.location), "message": _message(note.message)}
            for number, note in enumerate(finding.notes, 1)
        ],
    }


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
    text = as_text([text]).rstrip()
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
