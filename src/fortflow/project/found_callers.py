"""The routines of found files whose calls bear on the loops of the given ones.

Invariant: it finds each one that calls those routines, and with IEEE state all that lead there.
Dummies that a found routine passes on are followed only if it is external: the callers of module
procedures need most of a project's modules to be read.
"""

from collections.abc import Callable

from fortflow.analysis.effects.callers import Callers, dummy_owner
from fortflow.project.loaded import Analyses, LoadedFile
from fortflow.records import CallForm, Sketch
from fortflow.semantics import symbols as sym

IEEE_WORDS = ["ieee_set_rounding_mode", "ieee_set_underflow_mode", "ieee_set_halting_mode", "ieee_set_modes", "ieee_set_status", "ieee_get_flag", "ieee_get_status"]


def found_callers(
    keys: list[str],
    given: Callers,
    naming: Callable[[list[str]], list[LoadedFile]],
    with_ieee: bool,
) -> list[Analyses]:
    """`naming` gives the found files that may refer to one of some names."""
    found: dict[Analyses, None] = {}
    calls: dict[str, list[tuple[Analyses, CallForm]]] = {}
    read: set[LoadedFile] = set()
    seen = set(keys)
    while keys:
        for file in naming([key.rpartition(":")[2] for key in keys]):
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
                if with_ieee or routine.scope.host is None:
                    above += _to_follow(routine.sketch, form, with_ieee)
        keys = [key for key in dict.fromkeys(above) if key and key not in seen]
        seen.update(keys)
    return list(found)


def _to_follow(caller: Sketch, form: CallForm, with_ieee: bool) -> list[str]:
    owners = [dummy_owner(place) for actual in form.actuals for place in actual.places]
    return [*owners, *caller.entries] if with_ieee or caller.key in owners else owners
