"""All the rules, and the choice among them that names and groups make.

Invariant: the narrower name wins, so `--select all --ignore dataflow` and `--select dead-store
--ignore dataflow` both do what they say. Between equals, ignoring wins.
"""

from collections.abc import Iterable
from typing import Final, get_args

from fortflow.checks import compile_time, dataflow, parallel
from fortflow.checks.rule import Rule, Severity
from fortflow.project.errors import InputError, suggestion

RULES: Final = {rule.name: rule for rule in [*dataflow.RULES, *parallel.RULES, *compile_time.RULES]}
GROUPS: Final = ("dataflow", "parallel", "compile-time")
SEVERITIES: Final[tuple[str, ...]] = get_args(Severity)  # the worst first
ALL: Final = "all"
DEFAULT: Final = "default"


def known_names() -> list[str]:
    return [*RULES, *GROUPS, DEFAULT, ALL]


def unknown(name: str) -> str:
    """Return what to say of a name that is no rule or group."""
    return f"unknown rule '{name}'; {suggestion(name, known_names())}"


def split_names(entries: Iterable[str]) -> list[str]:
    """Return the names in lists such as `a,b`. It is an `InputError` if one is unknown."""
    names = [name for entry in entries for name in entry.lower().replace(",", " ").split()]
    for name in names:
        if name not in known_names():
            raise InputError(unknown(name))
    return names


def at_least(severity: str) -> tuple[str, ...]:
    """Return it and the worse ones. It is an `InputError` if it is unknown."""
    if severity.lower() not in SEVERITIES:
        raise InputError(f"unknown severity '{severity}'; expected 'bug', 'risk' or 'tidy-up'")
    return SEVERITIES[: SEVERITIES.index(severity.lower()) + 1]


def chosen(select: list[str], ignore: list[str], severity: str) -> list[str]:
    """Return the names of the rules to run. One that is off by default needs its name or `all`."""

    def closeness(rule: Rule, names: list[str], by_group: bool) -> int:
        matches = [ALL, DEFAULT * rule.default, rule.group * by_group, rule.name]
        return max([rank for rank, name in enumerate(matches) if name in names], default=-1)

    severities = at_least(severity)
    return [
        name
        for name, rule in RULES.items()
        if closeness(rule, select, rule.default) > closeness(rule, ignore, True)
        and rule.severity in severities
    ]
