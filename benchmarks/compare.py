"""Print fortflow's CPU time and peak memory beside PSyclone's and Loki's, on the same files.

Each tool is a child process, measured from start to exit. fortflow runs `analyze` on one core
with no cache, best of three. PSyclone parses and lists each routine's accesses. Loki parses and
attaches its data-flow analysis to each routine. gfortran preprocesses for both, untimed.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import ALONE, Run, command_line, fortran_files, measure, version

HERE = Path(__file__).resolve().parent
TOOLS = ["fortflow", "psyclone", "loki"]
REPEATS = 3
FAILURES_SHOWN = 10


class Peers:
    """Runs the jobs of peers.py, on preprocessed copies where a file needs one."""

    def __init__(self, python: list[str], files: list[Path], scratch: Path) -> None:
        self.python = python
        self.scratch = scratch
        self.originals = {
            str(preprocessed(file, scratch / str(number))): str(file)
            for number, file in enumerate(files)
        }
        (scratch / "files").write_text("\n".join(self.originals))

    def run(self, job: str) -> tuple[Run, dict | None]:
        report = self.scratch / f"{job}.json"
        command = [*self.python, str(HERE / "peers.py"), job, "files", report.name]
        run = measure(command, self.scratch)
        return run, json.loads(report.read_text()) if report.exists() else None

    def analyse(self, tool: str) -> tuple[Run, dict | None]:
        run, report = self.run(tool)
        if report is not None:
            report["failed_files"] = [
                f"{self.originals[copy]} ({error})" for copy, error in report["failed_files"]
            ]
        return run, report


def preprocessed(file: Path, folder: Path) -> Path:
    if not re.search(rb"(?m)^[ \t]*#", file.read_bytes()):
        return file
    result = subprocess.run(["gfortran", "-E", "-cpp", "-P", file], capture_output=True)
    if result.returncode:
        print(f"warning: {file} cannot be preprocessed; the peers get it as is", file=sys.stderr)
        return file
    folder.mkdir()
    (folder / file.name).write_bytes(result.stdout)
    return folder / file.name


def analyse_with_fortflow(fortflow: list[str], path: Path) -> tuple[Run, dict | None]:
    command = [*fortflow, "analyze", str(path), *ALONE, "--format", "json"]
    run = min((measure(command) for _ in range(REPEATS)), key=lambda run: run.cpu)
    if not run.output:
        return run, None
    return run, {**json.loads(run.output), "version": version(fortflow)}


def print_row(tool: str, run: Run, report: dict, ours: Run | None) -> None:
    cpu = f"{run.cpu / ours.cpu:.1f}x" if ours else "-"
    memory = f"{run.megabytes / ours.megabytes:.1f}x" if ours else "-"
    failed = report["failed_files"]
    print(
        f"{tool:<10}{run.cpu:>10.3f}{cpu:>9}{run.megabytes:>10.0f}{memory:>9}"
        f"{len(failed):>14}  {report['version']}"
    )
    for file in failed[:FAILURES_SHOWN]:
        print(f"    failed: {file}")
    if len(failed) > FAILURES_SHOWN:
        print(f"    and {len(failed) - FAILURES_SHOWN} more")


def time_our_queries(fortflow: list[str], path: Path) -> float | None:
    python = Path(fortflow[0]).with_name("python")
    run = measure([str(python), str(HERE / "queries.py"), str(path)])
    if run.status:
        print(f"fortflow  not measured ({run.complaint()})")
        return None
    report = json.loads(run.output)
    print(
        f"fortflow  {report['seconds']:.4f} s for all {report['queries']} queries "
        f"({report['answers']} accesses found)"
    )
    return report["seconds"]


def time_psyclone_queries(peers: Peers) -> float | None:
    run, report = peers.run("psyclone-queries")
    if report is None or not report["seconds"]:
        print(f"psyclone  not measured ({'no query answered' if report else run.complaint()})")
        return None
    median = statistics.median(report["seconds"])
    print(
        f"psyclone  {median:.4f} s for one query (median of {len(report['seconds'])} "
        f"out of {report['assignments']}; {report['failed']} more failed)"
    )
    return median


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, metavar="FOLDER_OR_FILE")
    parser.add_argument("--fortflow", default="fortflow", metavar="COMMAND")
    parser.add_argument(
        "--peers-python",
        type=command_line,
        default=[sys.executable],
        metavar="PYTHON",
        help="the interpreter that has PSyclone and Loki (default: this one)",
    )
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--queries", action="store_true", help="also time next-access queries")
    options = parser.parse_args()
    if not fortran_files(options.path):
        parser.error(f"no Fortran files in {options.path}")
    if "fortflow" in options.tools:
        try:
            options.fortflow = command_line(options.fortflow)
        except argparse.ArgumentTypeError as error:
            parser.error(f"{error}; give its path with --fortflow")
    return options


def main() -> None:
    options = parse_options()
    path = options.path.resolve()
    files = fortran_files(path)
    lines = sum(file.read_bytes().count(b"\n") for file in files)
    sys.stdout.reconfigure(line_buffering=True)  # a peer can take minutes
    print(f"{options.path}: {len(files):,} files, {lines:,} lines\n")
    print("tool           CPU s    ratio   peak MB    ratio  failed files  version")

    with TemporaryDirectory() as scratch:
        only_ours = set(options.tools) == {"fortflow"}
        peers = Peers(options.peers_python, [] if only_ours else files, Path(scratch))
        ours = None
        for tool in sorted(set(options.tools), key=TOOLS.index):
            if tool == "fortflow":
                run, report = analyse_with_fortflow(options.fortflow, path)
                ours = run if report else None
            else:
                run, report = peers.analyse(tool)
            if report is None:
                print(f"{tool:<10}not measured ({run.complaint()})")
            else:
                print_row(tool, run, report, ours)

        if options.queries:
            print("\nNext accesses from the left side of an assignment, in CPU time after set-up")
            every = time_our_queries(options.fortflow, path) if ours else None
            one = time_psyclone_queries(peers) if "psyclone" in options.tools else None
            if every and one:
                print(f"ratio     one of PSyclone's takes {one / every:.2f}x as long as all ours")


if __name__ == "__main__":
    main()
