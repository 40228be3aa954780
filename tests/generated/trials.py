"""Puts programs through the checks, a batch at a time."""

import traceback
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

import fortflow

from .chains import Chains
from .findings import false_findings
from .flows import read_flows
from .printing import Listing
from .rewrites import TARGETS, Rewriter, recipe

PARTS = ("chains", "findings", "inline", "outline", "fix", *TARGETS)


@dataclass
class Trial:
    """One program's way through the checks. It stops at the first fault."""

    listing: Listing
    counts: Counter = field(default_factory=Counter)
    fault: str = ""  # its kind. Those that begin with "program" are not fortflow's
    detail: str = ""
    expected: list = field(default_factory=list)
    rewritten: str = ""
    mode: str = ""  # how that is to be compiled

    def fail(self, fault, detail):
        self.fault, self.detail = fault, detail


def try_programs(programs, runner, parts=PARTS):
    trials = [Trial(Listing(program)) for program in programs]
    twins = runner.run([trial.listing.twin for trial in trials], "twin")
    for trial, twin in zip(trials, twins, strict=True):
        trial.expected = twin.output
        if twin.error:
            trial.fail("program is discarded", twin.error)
            continue
        try:
            analyse(trial, read_flows(trial.listing, twin.log), runner.folder, parts)
        except Exception:
            trial.fail("exception", traceback.format_exc())
    changed = sorted((trial for trial in trials if trial.rewritten), key=build_of)
    for build, group in groupby(changed, key=build_of):
        group = list(group)
        runs = runner.run([trial.rewritten for trial in group], *build)
        for trial, run in zip(group, runs, strict=True):
            compare(trial, run, runner)
    return trials


def build_of(trial):
    return trial.mode, trial.listing.program.fixed


def load(file, macro):
    return fortflow.Project(file, defines={macro: 1}, jobs=1, cache=False, config=False)


def analyse(trial, flows, folder, parts):
    listing, program = trial.listing, trial.listing.program
    file = folder / f"case{listing.suffix}"
    file.write_text(listing.text)
    project = load(file, "ON")
    trial.counts.update(programs=1, lines=listing.text.count("\n"))
    if "chains" in parts:
        chains = Chains(listing, project, file)
        chains.check(flows)
        trial.counts += chains.counts
        if chains.faults:
            return trial.fail("chains", "\n".join(chains.faults))
    if "findings" in parts and (false := false_findings(listing, project, flows)):
        return trial.fail("findings", "\n".join(false))
    if "#if" in listing.text:
        project = load(file, ("ON", "OFF", "NEITHER")[program.seed % 3])
    rewriter = Rewriter(project, program.seed)
    for step in recipe(program.seed, parts):
        rewriter.apply(step)
    trial.counts += rewriter.counts
    if rewriter.project.changed_files:
        rewriter.project.write()
        trial.rewritten, trial.mode = file.read_text(), rewriter.mode


def compare(trial, run, runner):
    if not run.error and run.output == trial.expected:
        trial.counts["rewritten programs compared"] += 1
        return
    # The twin stood in for the original, which saves a compilation as long as all is well.
    (original,) = runner.run([trial.listing.text], "serial", trial.listing.program.fixed)
    if original.error or original.output != trial.expected:
        trial.fail("program differs from its twin", original.error)
    elif run.error:
        trial.fail("rewritten program fails", run.error)
    else:
        trial.fail("rewritten program differs", f"{trial.expected}\n{run.output}")
