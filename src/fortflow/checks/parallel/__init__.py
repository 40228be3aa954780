"""The rules of the group `parallel`."""

from fortflow.checks.rule import Rule

RULES: list[Rule] = []
