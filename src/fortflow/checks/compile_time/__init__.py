"""The rules of the group `compile-time`."""

from fortflow.checks.compile_time import (
    large_c_result,
    large_common_data,
    large_constructor,
    large_data,
    large_default_initialised,
    large_initialiser,
    large_parenthesised_copy,
    large_value_argument,
)
from fortflow.checks.rule import Rule

RULES: list[Rule] = [
    large_value_argument.RULE,
    large_c_result.RULE,
    large_parenthesised_copy.RULE,
    large_common_data.RULE,
    large_constructor.RULE,
    large_initialiser.RULE,
    large_data.RULE,
    large_default_initialised.RULE,
]
