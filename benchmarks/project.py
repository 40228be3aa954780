"""Print what a second core and the cache save `fortflow analyze`, on a copy of a source folder.

Each figure is the best of several runs. CPU time includes the workers; peak memory is that of
the largest process. Cached runs use all cores, as the command does by default.
"""

import argparse
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import FIXED_SUFFIXES, Run, checked, command_line, fortran_files, version

CACHE = ".fortflow_cache"
EDITED_FILES = 3
EXECUTABLE = re.compile(rb"\s*(call\s+\w|do\s+(\d+\s+)?\w+\s*=|if\s*\()", re.IGNORECASE)


def body_line(file: Path) -> int | None:
    """Return the index of a line on which an executable statement begins."""
    fixed = file.suffix.lower() in FIXED_SUFFIXES
    continued = False
    conditionals = 0
    for index, line in enumerate(file.read_bytes().splitlines()):
        code = line.partition(b"!")[0].strip()
        if code.startswith(b"#"):
            word = code[1:].lstrip()
            conditionals += word.startswith(b"if") - word.startswith(b"endif")
        elif code:
            in_field = not fixed or line.startswith(b" " * 6)
            if in_field and not continued and not conditionals and EXECUTABLE.match(line):
                return index
            continued = code.endswith(b"&")
    return None


def insert(file: Path, statement: bytes) -> None:
    lines = file.read_bytes().splitlines(keepends=True)
    lines.insert(body_line(file), b"      " + statement + b"\n")
    file.write_bytes(b"".join(lines))


def insert_statement(file: Path) -> None:
    insert(file, b"continue")


def insert_call(file: Path) -> None:
    """Change what a routine does, so that the effects have to be solved again."""
    insert(file, b"call not_there()")


def append_comment(file: Path) -> None:
    file.write_bytes(file.read_bytes() + b"\n! A remark.\n")


def spread_by_size(files: list[Path]) -> list[Path]:
    """Return a few files, from the smallest to the largest."""
    files = sorted(files, key=lambda file: file.stat().st_size)
    places = {step * (len(files) - 1) // (EDITED_FILES - 1) for step in range(EDITED_FILES)}
    return [files[place] for place in sorted(places)] if files else []


def print_row(title: str, runs: list[Run], baseline: list[Run]) -> None:
    row = ""
    for field, digits in [("wall", 3), ("cpu", 3), ("megabytes", 0)]:
        best = min(getattr(run, field) for run in runs)
        ratio = best / min(getattr(run, field) for run in baseline)
        row += f"{best:>9.{digits}f}{ratio:>7.2f}"
    print(f"{row}  {title}", flush=True)


class Benchmark:
    def __init__(self, fortflow: list[str], folder: Path, repeats: int) -> None:
        self.fortflow = fortflow
        self.folder = folder
        self.repeats = range(repeats)

    def analyze(self, *options: str) -> Run:
        return checked([*self.fortflow, "analyze", ".", *options], self.folder)

    def after(self, change: Callable[[Path], None], path: Path) -> list[Run]:
        runs = []
        for _ in self.repeats:
            change(path)
            runs.append(self.analyze())
        return runs

    def cores(self) -> None:
        one, two = [], []
        for _ in self.repeats:  # interleaved, so that a busy spell slows both
            one.append(self.analyze("--no-cache", "--jobs", "1"))
            two.append(self.analyze("--no-cache", "--jobs", "2"))
        best = min(run.wall for run in one) / min(run.wall for run in two)
        # Where the speed of a core varies, one lucky run decides the best, and not the median.
        usual = median(run.wall for run in one) / median(run.wall for run in two)
        print_row("no cache, one job", one, one)
        print_row(f"no cache, two jobs: {best:.2f} times as fast, {usual:.2f} by medians", two, one)

    def cache(self) -> None:
        self.analyze()
        cold = self.after(shutil.rmtree, self.folder / CACHE)
        print_row("cold cache", cold, cold)
        print_row("warm cache", [self.analyze() for _ in self.repeats], cold)
        editable = [file for file in fortran_files(self.folder) if body_line(file) is not None]
        for file in spread_by_size(editable):
            name = f"{file.name} ({len(file.read_bytes().splitlines()):,} lines)"
            print_row(f"call added to {name}", self.after(insert_call, file), cold)
            print_row(f"statement added to {name}", self.after(insert_statement, file), cold)
            print_row(f"comment added to {name}", self.after(append_comment, file), cold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--fortflow", type=command_line, default="fortflow", metavar="COMMAND")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="default: 5")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")

    print(f"{options.folder}, with {version(options.fortflow)}\n")
    print("   wall s  ratio    CPU s  ratio  peak MB  ratio")
    with TemporaryDirectory() as scratch:
        copy = Path(scratch) / "sources"
        ignore = shutil.ignore_patterns(CACHE, ".git")
        shutil.copytree(options.folder, copy, ignore=ignore, copy_function=shutil.copyfile)
        benchmark = Benchmark(options.fortflow, copy, options.repeats)
        benchmark.cores()
        print()
        benchmark.cache()


if __name__ == "__main__":
    main()
