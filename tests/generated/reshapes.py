"""Reshapes the loops and the array statements of a random program, one way after another."""

import fortflow
from fortflow.api.reshaping import done

WAYS = ["loops", "split", "fuse", "interchange", "tile", "split", "fuse"]


def reshape(rewriter):
    project = rewriter.project
    for number, way in enumerate(WAYS):
        if rewriter.draw(f"{way} {number}") < 0.7:
            sizes = [2, 3][: 1 + (rewriter.draw("sizes") < 0.5)] if way == "tile" else []
            # The reals are exact, so they may be summed in any order.
            change = fortflow.reshape(chosen(rewriter, project, way), way, sizes, reassociate=True)
            rewriter.counts[f"reshaped by {way}"] += done(change)
            project = project.apply(change)
    return project


def chosen(rewriter, project, way):
    if way == "loops":
        return project.routines
    loops = [loop for routine in project.routines for loop in routine.loops]
    for loop in loops:
        loops += loop.loops
    return [loop for loop in loops if rewriter.draw(f"{way} {loop.statements[0].text}") < 0.8]
