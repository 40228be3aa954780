"""Makes a faulty program small, by changes to its tree that keep it legal."""

from .printing import Listing
from .tree import Block, Call, Ref, Value, find
from .trials import try_programs


def smallest(trial, runner, parts):
    """Return the trial of a small program with the same kind of fault. The tree is changed."""
    program, found = trial.listing.program, [trial]
    parts = [trial.fault] if trial.fault in parts else parts

    def still_fails(program):
        (again,) = try_programs([program], runner, parts)
        found.extend([again] * (again.fault == trial.fault))
        return again.fault == trial.fault

    for part in list(parts):
        others, parts = parts, [each for each in parts if each != part]
        if not still_fails(program):
            parts = others
    replaced(program, "unused", [], program, still_fails)
    while sum(attempt(program, still_fails) for attempt in (remove, unwrap, simplify, prune)):
        pass
    found[-1].detail += f"\nwith {', '.join(parts)}"
    return found[-1]


def bodies(program):
    """Return the bodies of the procedures that are written, the main program's first."""
    listing = Listing(program)
    procedures = reversed(dict.fromkeys(listing.procedure_of.values()))
    return [block for each in procedures for block in (each.body, each.prelude)]


def replaced(holder, attribute, value, program, still_fails):
    """Keep a new value of an attribute, if it changes the text and the fault stays."""
    old, before = getattr(holder, attribute), Listing(program).text
    setattr(holder, attribute, value)
    if Listing(program).text != before and still_fails(program):
        return True
    setattr(holder, attribute, old)
    return False


def remove(program, still_fails):
    changed = False
    for block in find(Block, bodies(program)):
        for statement in reversed(block.statements):
            rest = [each for each in block.statements if each is not statement]
            changed |= replaced(block, "statements", rest, program, still_fails)
    return changed


def unwrap(program, still_fails):
    """Replace constructs by one of their blocks."""
    changed = False
    for block in reversed(find(Block, bodies(program))):
        for statement in list(block.statements):
            index = block.statements.index(statement)
            for inner in [item for item in statement.items if isinstance(item, Block)]:
                flat = [
                    *block.statements[:index],
                    *inner.statements,
                    *block.statements[index + 1 :],
                ]
                if replaced(block, "statements", flat, program, still_fails):
                    changed = True
                    break
    return changed


def simplify(program, still_fails):
    changed = False
    for value in find(Value, bodies(program)):
        if value.parts != value.constant:
            changed |= replaced(value, "parts", value.constant, program, still_fails)
    return changed


def prune(program, still_fails):
    """Take away the dummies that are not named, and what is printed at the end."""
    listing, changed = Listing(program), False
    calls = find(Call, bodies(program))
    named = {ref.variable.root for ref in find(Ref, bodies(program))}
    for variable in listing.kept(program.modules[0].variables + program.main.variables):
        changed |= replaced(variable, "report", [], program, still_fails)
    for procedure in dict.fromkeys(call.procedure for call in calls if not call.procedure.binding):
        for dummy in [each for each in procedure.dummies if each not in named and not each.value]:
            users = [call for call in calls if dummy in call.actuals]
            old = [(call, call.actuals, call.positional) for call in users]
            for call in users:
                call.positional -= list(call.actuals).index(dummy) < call.positional
                call.actuals = {key: each for key, each in call.actuals.items() if key is not dummy}
            rest = [each for each in procedure.dummies if each is not dummy]
            if replaced(procedure, "dummies", rest, program, still_fails):
                changed = True
                continue
            for call, actuals, positional in old:
                call.actuals, call.positional = actuals, positional
    return changed
