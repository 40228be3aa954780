"""The rules of the group `dataflow`.

Invariant: a default rule reports only what is certain. The engine says what may happen, so each
rule is silent wherever a callee, another configuration or another name may make the code right.
"""

from fortflow.checks.dataflow import (
    absent_optional,
    aliased_arguments,
    argument_mismatch,
    common_mismatch,
    dead_store,
    intent_out_loses_value,
    intent_out_unset,
    intent_violation,
    maybe_uninitialised,
    maybe_unset_output,
    missing_intent,
    uninitialised,
    unreachable,
    unused_import,
    unused_routine,
    unused_variable,
    use_after_deallocate,
)
from fortflow.checks.rule import Rule

RULES: list[Rule] = [
    uninitialised.RULE,
    maybe_uninitialised.RULE,
    dead_store.RULE,
    intent_violation.RULE,
    intent_out_unset.RULE,
    maybe_unset_output.RULE,
    intent_out_loses_value.RULE,
    aliased_arguments.RULE,
    argument_mismatch.RULE,
    common_mismatch.RULE,
    absent_optional.RULE,
    use_after_deallocate.RULE,
    unreachable.RULE,
    unused_routine.RULE,  # it is fixed first, since that leaves more names unused
    missing_intent.RULE,
    unused_variable.RULE,
    unused_import.RULE,
]
