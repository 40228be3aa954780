"""The rules of the group `compile-time`."""

from fortflow.checks.rule import Rule

RULES: list[Rule] = []
