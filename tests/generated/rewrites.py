"""Applies a seed's sequence of rewrites to a program.

Invariant: each choice is a hash of the seed and of some text, never of a position. So it mostly
stays the same while the shrinker takes other statements away.
"""

import re
from collections import Counter
from random import Random
from zlib import crc32

import fortflow

from . import refactorings, reshapes

OPENERS = {"if", "where", "do", "do concurrent", "forall", "select case", "associate", "block"}
OPENERS.add("select type")
MARKED = re.compile(r"^\+ *!\$(omp (parallel do|target teams)|acc parallel)", re.I | re.M)
TARGETS = {"omp": "omp", "omp-target": "omp", "acc": "acc"}  # and how each is compiled


def recipe(seed, allowed):
    """Return the names of some rewrites. There is at most one parallelisation."""
    rng = Random(seed)
    steps = rng.sample(["inline", "outline"], 2) + rng.choice([[], ["inline"], ["outline"]])
    steps.insert(rng.randint(0, len(steps)), "fix")
    target = rng.choice(["omp"] * 6 + ["omp-target", "acc"])
    steps.insert(rng.choice([0, 1, len(steps), len(steps)]), target)
    for step in ("reshape", "rename", "signature"):
        steps.insert(rng.randint(0, len(steps)), step)
    return [step for step in steps if step in allowed]


class Rewriter:
    def __init__(self, project, seed):
        self.project, self.seed = project, seed
        self.counts = Counter()
        self.mode = "serial"
        self.unsound = []  # the refusals of the result check, each of which is a planner's fault
        self.done = []  # the steps so far

    def draw(self, text):
        key = f"{text} {self.seed} {self.done[-1]} {self.done.count(self.done[-1])}"
        return crc32(key.encode()) * 2654435761 % 2**32 / 2**32

    def apply(self, step):
        self.done.append(step)
        before = self.project
        self.project = self.parallelize(step) if step in TARGETS else getattr(self, step)()
        refusals = self.project.refusals[len(before.refusals) :]
        self.counts.update(f"refused: {each.code}" for each in refusals)
        self.unsound += [f"{step}: {each}" for each in refusals if each.code.startswith("result-")]
        if self.project.routines[0] != before.routines[0]:  # it is another snapshot
            self.counts[f"programs changed by {step}"] = 1
            self.mode = TARGETS.get(step, self.mode)

    def inline(self):
        calls = [call for call in self.project.calls() if self.draw(call.statement.text) < 0.7]
        change = fortflow.inline(calls)
        self.counts["calls inlined"] += len(calls) - len(change.refusals)
        return self.project.apply(change)

    def outline(self):
        regions = [region for each in self.project.routines for region in self.regions(each)]
        names = [f"cut{len(self.done)}{chr(97 + index)}" for index in range(len(regions))]
        change = fortflow.outline(regions, names)
        self.counts["regions outlined"] += len(regions) - len(change.refusals)
        return self.project.apply(change)

    def regions(self, routine):
        """Return up to two runs of whole statements, at any depth, that do not overlap."""
        spans = statement_spans(routine)
        spans = [each for each in spans if self.draw(each[0].text) < 0.15]
        chosen = []
        for first, ends in sorted(spans, key=lambda each: self.draw(each[0].text)):
            last = min(ends[:5], key=lambda each: self.draw(f"to {each.text}"))
            lines = first.location.line, last.location.line
            if all(lines[1] < low or high < lines[0] for low, high in chosen):
                chosen.append(lines)
        return [routine.region(*lines) for lines in chosen[:2]]

    reshape = reshapes.reshape
    rename = refactorings.rename
    signature = refactorings.signature

    def fix(self):
        return self.project.fix(select="all", size_threshold=4, unsafe=self.draw("unsafe") < 0.5)

    def parallelize(self, target):
        pending = [loop for routine in self.project.routines for loop in routine.loops]
        loops = []
        for loop in pending:
            if loop.loops and self.draw(loop.statements[0].text) < 0.25:
                pending += loop.loops
            else:
                loops.append(loop)
        asynchronous = target != "omp" and self.draw("asynchronous") < 0.3
        # The reals are exact, so they may be summed in any order.
        options = {"small": True, "reassociate": True, "asynchronous": asynchronous}
        change = fortflow.parallelize(loops, target, **options)
        self.counts[f"loops marked for {target}"] += len(MARKED.findall(change.diff()))
        return self.project.apply(change)


def statement_spans(routine):
    """Return each statement, with those of its block at which a run from it may end."""
    spans, open_blocks, guarded = [], [[]], False
    for statement in routine.statements:
        kind = statement.kind
        if guarded or kind in ("declaration", "directive"):
            guarded = False
            continue
        guarded = kind.endswith(" statement")
        if kind == "branch":
            open_blocks[-1] = []
            continue
        if kind == "end":
            open_blocks.pop()
        else:
            spans.append((statement, []))
            open_blocks[-1].append(spans[-1][1])
        if kind in OPENERS:
            open_blocks.append([])
        else:
            for ends in open_blocks[-1]:
                ends.append(statement)
    return [span for span in spans if span[1]]
