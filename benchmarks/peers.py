"""The work that compare.py measures in PSyclone and Loki. It runs in their interpreter.

    python peers.py psyclone|loki|psyclone-queries FILE_LIST REPORT

FILE_LIST holds one path a line. The report is JSON, in a file because the peers print too.
Analyses take one file at a time and keep nothing, which favours the peers' memory figures.
"""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

from measure import FIXED_SUFFIXES

SAMPLE = 9


def try_each(work, files: list[Path]) -> list[tuple[str, str]]:
    """Return the files on which `work` fails, each with the kind of error."""
    failed = []
    for file in files:
        try:
            work(file)
        except (Exception, SystemExit) as error:  # fparser exits on some errors
            failed.append((str(file), type(error).__name__))
    return failed


def psyclone_parser():
    from psyclone.psyir.frontend.fortran import FortranReader

    def parse(file: Path):
        free_form = file.suffix.lower() not in FIXED_SUFFIXES
        return FortranReader(free_form=free_form).psyir_from_file(str(file))

    return parse


def psyclone(files: list[Path]) -> dict:
    from psyclone.psyir.nodes import Routine

    parse = psyclone_parser()

    def analyse(file: Path) -> None:
        for routine in parse(file).walk(Routine):
            routine.reference_accesses()

    return {"version": version("psyclone"), "failed_files": try_each(analyse, files)}


def loki(files: list[Path]) -> dict:
    from loki import Sourcefile
    from loki.analyse import DataflowAnalysis

    def analyse(file: Path) -> None:
        source = Sourcefile.from_file(file)  # routines hold their module only weakly
        routines = list(source.all_subroutines)
        while routines:
            routine = routines.pop()
            DataflowAnalysis().attach_dataflow_analysis(routine)
            routines.extend(routine.members)

    return {"version": version("loki-ifs"), "failed_files": try_each(analyse, files)}


def psyclone_queries(files: list[Path]) -> dict:
    """Time `next_accesses()` from the left sides of evenly spaced assignments."""
    from psyclone.psyir.nodes import Assignment

    parse = psyclone_parser()
    assignments = []
    try_each(lambda file: assignments.extend(parse(file).walk(Assignment)), files)
    size = min(SAMPLE, len(assignments))
    seconds = []
    for index in range(size):
        assignment = assignments[(2 * index + 1) * len(assignments) // (2 * size)]
        began = time.process_time()
        try:
            assignment.lhs.next_accesses()
        except Exception:  # as on GO TO; counted below
            continue
        seconds.append(time.process_time() - began)
    return {"assignments": len(assignments), "seconds": seconds, "failed": size - len(seconds)}


if __name__ == "__main__":
    job, file_list, report = sys.argv[1:]
    jobs = {"psyclone": psyclone, "loki": loki, "psyclone-queries": psyclone_queries}
    paths = [Path(line) for line in Path(file_list).read_text().splitlines()]
    Path(report).write_text(json.dumps(jobs[job](paths)))
