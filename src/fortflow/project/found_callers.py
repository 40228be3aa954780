"""The routines of found files whose calls bear on the loops of the given ones.

Invariant: it finds the callers of each routine, and of each that passes its dummies on to one, up
to a module procedure that declares the INTENT of all its arrays. That is taken at its word, since
its callers need most of a project's modules to be read. With IEEE state it finds all callers.
"""

from collections.abc import Callable

from fortflow.analysis.effects.callers import Callers, dummy_owner
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.records import CallForm, Sketch
from fortflow.semantics import symbols as sym

IEEE_WORDS = [
    "ieee_set_rounding_mode",
    "ieee_set_underflow_mode",
    "ieee_set_halting_mode",
    "ieee_set_modes",
    "ieee_set_status",
    "ieee_get_flag",
    "ieee_get_status",
]


def found_callers(
    keys: list[str],
    given: Callers,
    definitions: Callable[[str], list[Analyses]],
    naming: Callable[[list[str]], list[LoadedFile]],
    with_ieee: bool,
) -> list[Analyses]:
    """`naming` gives the found files that may refer to one of some names."""
    found: dict[Analyses, None] = {}
    calls: dict[str, list[tuple[Analyses, CallForm]]] = {}
    read: set[LoadedFile] = set()
    seen = set(keys)
    while keys:
        wanted = [key for key in keys if with_ieee or not _declares_intents(definitions(key))]
        for file in naming([key.rpartition(":")[2] for key in wanted]) if wanted else []:
            routines = [each for each in file.units if each.scope.kind == sym.ROUTINE_SCOPE]
            for routine in [] if file in read else routines:
                for form in routine.sketch.calls:
                    for target in form.targets:
                        calls.setdefault(target.key, []).append((routine, form))
            found.update(dict.fromkeys(routines if with_ieee else []))
            read.add(file)
        above: list[str] = []
        for key in keys:
            for call in given.calls.get(key, []):
                above += _to_follow(call.caller, call.form, with_ieee)
            for routine, form in calls.get(key, []):
                found[routine] = None
                above += _to_follow(routine.sketch, form, with_ieee)
        keys = [key for key in dict.fromkeys(above) if key and key not in seen]
        seen.update(keys)
    return list(found)


def _declares_intents(routines: list[Analyses]) -> bool:
    symbols = [symbol for each in routines for symbol in each.scope.symbols.values()]
    arrays = [each for each in symbols if each.attributes & sym.DUMMY and each.rank]
    is_hosted = bool(routines) and all(each.scope.host is not None for each in routines)
    return is_hosted and all(each.attributes & (sym.INTENT_IN | sym.INTENT_OUT) for each in arrays)


def _to_follow(caller: Sketch, form: CallForm, with_ieee: bool) -> list[str]:
    owners = [dummy_owner(place) for actual in form.actuals for place in actual.places]
    return [*owners, *caller.entries] if with_ieee or caller.key in owners else owners
