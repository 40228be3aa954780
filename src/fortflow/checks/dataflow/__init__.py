"""The rules of the group `dataflow`.

Invariant: a default rule reports only what is certain. The engine says what may happen, so each
rule is silent wherever a callee, another configuration or another name may make the code right.
"""

from fortflow.checks.dataflow import (
    aliased_arguments,
    dead_store,
    intent_out_unset,
    intent_violation,
    maybe_uninitialised,
    missing_intent,
    uninitialised,
    unreachable,
    unused_import,
    unused_routine,
    unused_variable,
)
from fortflow.checks.rule import Rule

RULES: list[Rule] = [
    uninitialised.RULE,
    maybe_uninitialised.RULE,
    dead_store.RULE,
    intent_violation.RULE,
    intent_out_unset.RULE,
    aliased_arguments.RULE,
    unreachable.RULE,
    unused_routine.RULE,  # it is fixed first, since that leaves more names unused
    missing_intent.RULE,
    unused_variable.RULE,
    unused_import.RULE,
]
