"""Time one question of the API on all of a folder, for everything.py.

    python questions.py NAME FOLDER [INCLUDE...]

It prints the CPU seconds of a first and a second asking, and the size of the answer. Finding the
objects to ask is set-up. Whatever a first question has to build is part of the time.
"""

import json
import sys
import time


def accesses(project):
    return [access for routine in project.routines for access in routine.accesses]


def statements(project):
    return [statement for routine in project.routines for statement in routine.statements]


def routines(project):
    return project.routines


def whole(project):
    return [project]


def after_an_edit(project):
    """Return a snapshot with one more statement, made from one that has been checked."""
    project.check()
    own = [each for each in statements(project) if each.kind == "assignment"]
    edits = (each.insert_before("continue") for each in own[len(own) // 2 :])
    return [project.apply(next(filter(None, edits)))]


def verdicts(project):
    import fortflow

    return fortflow.verdicts(project)


def some_reads(project):
    return [(project, each) for each in accesses(project)[::500] if each.kind == "read"]


def short_trace(start):
    import fortflow

    project, access = start
    place = access.location
    return fortflow.trace(project, place.file, place.line, access.name, limit=20, doubts=False)


def splits(project):
    import fortflow

    loops = [loop for routine in project.routines for loop in routine.loops]
    return fortflow.reshape(loops, "split").files


def some_dummies(project):
    return [each.dummies[0] for each in project.routines[::100] if each.dummies]


def renamed(symbol):
    import fortflow

    return fortflow.rename(symbol, f"{symbol.name}_new").files


def some_routines(project):
    return [each for each in project.routines[::100] if each.dummies]


def without_a_dummy(routine):
    import fortflow

    return fortflow.signature(routine, remove=routine.dummies[-1].name).files


def region_of(routine):
    lines = [each.location for each in routine.statements]
    lines = [each.line for each in lines if each.file == routine.location.file]
    if not lines:
        return []
    region = routine.region(min(lines), max(lines))
    return region.inputs + region.outputs


# What to ask, and of which objects. An answer is anything with a length.
QUESTIONS = {
    "defs": (accesses, lambda access: access.defs()),
    "uses": (accesses, lambda access: access.uses()),
    "next_accesses": (accesses, lambda access: access.next_accesses()),
    "prev_accesses": (accesses, lambda access: access.prev_accesses()),
    "live_after": (statements, lambda statement: statement.live_after()),
    "effects": (routines, lambda routine: routine.effects.writes),
    "calls": (routines, lambda routine: routine.calls()),
    "region": (routines, region_of),
    "verdicts": (whole, verdicts),
    "trace": (some_reads, short_trace),
    "reshape": (whole, splits),
    "rename": (some_dummies, renamed),
    "signature": (some_routines, without_a_dummy),
    "check": (whole, lambda project: project.check()),
    "check after an edit": (after_an_edit, lambda project: project.check()),
}


def main() -> None:
    import fortflow  # not above, or the peak memory of every child of everything.py would hold it

    name, folder, *include = sys.argv[1:]
    find, ask = QUESTIONS[name]
    objects = find(fortflow.Project(folder, include=include, jobs=1, cache=False))
    seconds = []
    for _ in range(2):
        began = time.process_time()
        size = sum(len(ask(each)) for each in objects)
        seconds.append(time.process_time() - began)
    print(json.dumps({"cold": seconds[0], "warm": seconds[1], "items": size}))


if __name__ == "__main__":
    main()
