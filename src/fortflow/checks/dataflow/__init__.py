"""The rules of the group `dataflow`."""

from fortflow.checks.rule import Rule

RULES: list[Rule] = []
