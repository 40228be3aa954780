"""Inlines the calls of `flux`, and marks each outermost loop that is then free of calls."""

import fortflow


def transform(project: fortflow.Project) -> fortflow.Project:
    project = project.apply(fortflow.inline(project.calls("flux")))

    change = fortflow.Change()
    for routine in project.routines:
        calling = {call.statement for call in routine.calls()}
        for loop in routine.loops:
            if calling.isdisjoint(loop.statements):
                change += loop.statements[0].insert_before("!GCC$ unroll 4")
    return project.apply(change)
