"""Print where two commits of fortflow spend their time on one command, phase by phase.

Each commit is compiled into a virtual environment, which takes minutes and is kept for next
time. Their runs alternate, with one job and no cache, and each figure is the best of them.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import ALONE, checked, command_line

REPOSITORY = Path(__file__).resolve().parent.parent
BUILDS = REPOSITORY / "build" / "commits"
OTHER = "start-up and other"
TOTAL = "CPU time"
MEMORY = "peak MB"


def installed(revision: str) -> list[str]:
    """Return the command of a commit. Anything else is taken to be a command already."""
    asking = ["git", "rev-parse", "--verify", "--quiet", revision + "^{commit}"]
    commit = subprocess.run(asking, cwd=REPOSITORY, capture_output=True, text=True).stdout.strip()
    if not commit:
        return command_line(revision)
    scripts = BUILDS / commit / "bin"
    if not (scripts / "fortflow").exists():
        print(f"Compiling {revision} into {scripts.parent}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
        source = f"git+{REPOSITORY.as_uri()}@{commit}"
        subprocess.run([scripts / "pip", "install", "--quiet", source], check=True)
    return [str(scripts / "fortflow")]


def own_times(events: list[dict]) -> dict[str, float]:
    """Return the milliseconds of each phase, less those of the phases within it."""
    times: dict[str, float] = {}
    open_events: list[dict] = []
    for event in events:
        if event["ph"] == "X" and event["tid"] == 0:
            while open_events and open_events[-1]["ts"] + open_events[-1]["dur"] <= event["ts"]:
                open_events.pop()
            times[event["name"]] = times.get(event["name"], 0) + event["dur"] / 1000
            if open_events:
                times[open_events[-1]["name"]] -= event["dur"] / 1000
            open_events.append(event)
    return times


def figures(command: list[str], trace: Path) -> dict[str, float]:
    traced = checked([*command, *ALONE, "--time-trace", str(trace)])
    phases = own_times(json.loads(trace.read_text())["traceEvents"])
    other = traced.wall * 1000 - sum(phases.values())
    plain = checked([*command, *ALONE])  # writing the trace takes time too
    return {**phases, OTHER: other, TOTAL: plain.cpu * 1000, MEMORY: plain.megabytes}


def print_table(before: list[dict[str, float]], after: list[dict[str, float]]) -> None:
    phases = [name for name in before[0] | after[0] if name not in (OTHER, TOTAL, MEMORY)]
    print(f"{'milliseconds':20}{'before':>9}{'after':>9}{'ratio':>7}")
    for name in [*phases, OTHER, TOTAL, MEMORY]:
        old, new = (min(run.get(name, 0) for run in runs) for runs in (before, after))
        print(f"{name:20}{old:9.1f}{new:9.1f}" + (f"{new / old:7.2f}" if old else ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for side in ("before", "after"):
        parser.add_argument(side, type=installed, help="a commit, or an installed fortflow")
    parser.add_argument("arguments", type=shlex.split, help="in quotes, such as 'analyze src'")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    options = parser.parse_args()
    before, after = [], []
    with TemporaryDirectory() as scratch:
        trace = Path(scratch) / "trace.json"
        for _ in range(options.repeats):
            before.append(figures(options.before + options.arguments, trace))
            after.append(figures(options.after + options.arguments, trace))
    print_table(before, after)


if __name__ == "__main__":
    main()
