"""Findings as text, as JSON data, and as annotations for GitHub Actions.

Invariant: an annotation is one line, whatever a message or a file's name holds.
"""

import os.path
from collections.abc import Iterator

import fortflow
from fortflow.api.checking import SEVERITIES
from fortflow.cli.excerpts import excerpt, underlined, width_at
from fortflow.cli.output import place_fields

# The escapes of GitHub's workflow commands.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_COMMANDS = {"bug": "error", "risk": "warning", "tidy-up": "notice"}


def _worst_first(findings: list[fortflow.Finding]) -> list[fortflow.Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def text(findings: list[fortflow.Finding]) -> Iterator[str]:
    for finding in _worst_first(findings):
        yield f"{finding.location}: {finding.severity}: {finding.message} [{finding.rule}]"
        yield from underlined([finding.location], "  ")
        for note in finding.notes:
            yield f"  {note}"
            yield f"    {note.location.line} | {excerpt(note.location)[0]}"


def fields(finding: fortflow.Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **place_fields(finding.location),
        "message": finding.message,
        "notes": [{**place_fields(n.location), "message": n.message} for n in finding.notes],
    }


def github(findings: list[fortflow.Finding]) -> Iterator[str]:
    return map(_annotation, _worst_first(findings))


def _annotation(finding: fortflow.Finding) -> str:
    at = finding.location
    properties = {
        "title": f"fortflow ({finding.rule})",
        "file": portable(at.file),
        "line": at.line,
        "col": at.column,
        "endColumn": at.column + width_at(at),
    }
    listed = ",".join(
        f"{k}={str(value).translate(_IN_PROPERTY)}" for k, value in properties.items()
    )
    # The log shows only the message, so that names the place too.
    message = "\n".join(map(str, [finding, *finding.notes]))
    return f"::{_COMMANDS[finding.severity]} {listed}::{message.translate(_IN_MESSAGE)}"


def portable(file: str) -> str:
    """Return a path from the working folder, as services want it, or else an absolute one."""
    path = os.path.relpath(file)
    outside = path.startswith(os.pardir + os.sep)
    return (os.path.abspath(file) if outside else path).replace(os.sep, "/")
