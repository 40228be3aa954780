"""The steps that rename entities and change signatures in a random program."""

import fortflow

RENAMES = 6
CHANGES = 3


def entities(project):
    """Return each symbol that the program declares, by a text that stays when statements go."""
    found = {}
    for unit in project.modules + project.routines:
        found[unit.name] = unit.symbol
        for symbol in unit.symbols:
            found[f"{unit.name}:{symbol.name}"] = symbol
            for member in symbol.members if symbol.kind == "type" else []:
                found[f"{symbol.name}%{member.name}"] = member
    return found


def new_name(rewriter, key, taken):
    """Most are new, and may be long or have another implicit type. Some may clash."""
    choice = rewriter.draw(f"name {key}")
    if choice < 0.25:
        return min(taken, key=lambda name: rewriter.draw(f"{key} as {name}"))
    letter = "aikz"[int(choice * 1000) % 4]
    return f"{letter}{int(choice * 1e6)}" + "_of_a_greater_length" * (choice > 0.7)


def rename(rewriter):
    project = rewriter.project
    for turn in range(RENAMES):
        found = entities(project)
        key = min(found, key=lambda each: rewriter.draw(f"{turn} {each}"))
        name = new_name(rewriter, key, {each.name for each in found.values()})
        change = fortflow.rename(found[key], name)
        rewriter.counts[f"renamed: {found[key].kind}"] += not change.refusals
        project = project.apply(change)
    return project


def requests(project):
    """Return each dummy that may be unused, and each module variable for each routine."""
    variables = [
        f"{module.name}::{symbol.name}"
        for module in project.modules
        for symbol in module.symbols
        if symbol.kind == "variable"
    ]
    removals, passings = {}, {}
    called = {name for call in project.calls() for name in call.callees}
    for routine in [each for each in project.routines if each.name in called]:
        used = {access.name.partition("%")[0] for access in routine.accesses}
        for dummy in [each for each in routine.dummies if each.name not in used]:
            removals[f"{routine.name} {dummy.name}"] = (routine, {"remove": dummy.name})
        effects = routine.effects
        touched = {x.rpartition("::")[2].partition("%")[0] for x in effects.reads + effects.writes}
        for variable in [each for each in variables if each.partition("::")[2] in touched]:
            passings[f"{routine.name} {variable}"] = (routine, {"passing": variable})
    return removals, passings


def signature(rewriter):
    project = rewriter.project
    for turn in range(2 * CHANGES):
        if found := requests(project)[turn % 2]:
            routine, request = found[min(found, key=lambda each: rewriter.draw(f"{turn} {each}"))]
            change = fortflow.signature(routine, **request)
            rewriter.counts[f"arguments {('removed', 'passed')[turn % 2]}"] += not change.refusals
            project = project.apply(change)
    return project
