"""Compiles many programs with one gfortran call, and runs each in a process of its own."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
QUICK = ["-O0", "-pipe", "-fno-pie", "-fno-asynchronous-unwind-tables"]
QUICK += ["--param=ggc-min-heapsize=1000000"]
COMMON = [*QUICK, "-w", "-fmax-errors=1", "-cpp"]
WIDE = ["-fdefault-integer-8", "-freal-4-real-16", "-freal-8-real-16"]
POISON = ["-finit-integer=-77777", "-finit-real=nan", "-finit-character=1", "-finit-derived"]
LINKER = ["-fuse-ld=gold"] if shutil.which("ld.gold") else []  # quicker
FLAGS = {
    "traced": [*WIDE, *POISON, f"-finit-integer={-(2**40)}", "-fcheck=bounds"],
    "serial": POISON,
    "omp": [*POISON, "-fopenmp", "-fsanitize=thread"],
    "acc": [*POISON, "-fopenacc"],
}
LINKED = {"traced": ["tracer.o"], "serial": [], "omp": ["threads.o", "-lgomp"], "acc": ["-lgomp"]}
TEAMS = {"omp": (3, 16)}
PROGRAM = re.compile(r"^( *(?:end )?)program (\w+)", re.IGNORECASE | re.MULTILINE)
DEFINED = re.compile(r"^# *define +(\w+)", re.MULTILINE)
NAMED = re.compile(r"^text(\d+):", re.MULTILINE)
WORD = re.compile(r"\[.*?\]|\S+")  # a string is printed in brackets, and its blanks count


@dataclass
class Run:
    output: list  # the words that were printed
    error: str = ""  # the compiler's or the program's
    log: str = ""  # a tracing copy's


class Runner:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.gfortran("-c", "-O1", *WIDE, HERE / "tracing.f90", HERE / "tracer.f90", check=True)
        self.gfortran("-c", "-O1", HERE / "threads.c", check=True)

    def gfortran(self, *arguments, check=False):
        command = ["gfortran", "-foffload=disable", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=check)

    def run(self, texts, mode, fixed=False, macros=()):
        """Return a Run for each text. They have one source form, and no global name in common."""
        build = mode, fixed, macros
        error = self.compile(texts, *build) if texts else ""
        if not error:
            return [self.execute(number, mode) for number in range(len(texts))]
        if len(texts) == 1:
            return [Run([], error)]
        # Take out the text that the message names, or else half of them.
        named = NAMED.search(error)
        start, stop = (int(named[1]), int(named[1]) + 1) if named else (0, len(texts) // 2)
        others = self.run(texts[:start] + texts[stop:], *build)
        return others[:start] + self.run(texts[start:stop], *build) + others[start:]

    def compile(self, texts, mode, fixed, macros):
        driver = ["character(8) number", "call get_command_argument(1, number)"]
        for number, text in enumerate(texts):
            driver.append(f"if (number == '{number}') call {PROGRAM.search(text)[2]}")
        units = []
        for number, text in enumerate(texts):
            units.append(f'#line 1 "text{number}"\n')
            units.append(PROGRAM.sub(r"\1subroutine \2", text))
            units += [f"#undef {name}\n" for name in DEFINED.findall(text)]
        units += [f"      {line}\n" for line in [*driver, "end"]]
        source = self.folder / ("batch.f" if fixed else "batch.f90")
        source.write_text("".join(units))
        done = self.gfortran("-c", *COMMON, *FLAGS[mode], *[f"-D{m}" for m in macros], source.name)
        if not done.returncode:
            done = self.gfortran("batch.o", *LINKED[mode], *LINKER, "-no-pie", "-o", "batch")
        for module in [*self.folder.glob("data*.mod"), *self.folder.glob("work*.mod")]:
            module.unlink()
        return done.stderr if done.returncode else ""

    def execute(self, number, mode):
        runs = [self.once(number, team) for team in TEAMS.get(mode, (1,))]
        if runs[0].output != runs[-1].output:
            return Run([], "the output depends on the number of threads")
        return runs[0]

    def once(self, number, team):
        log = self.folder / "fort.9"
        log.write_text("")
        env = {"OMP_NUM_THREADS": str(team), "GFORTRAN_ERROR_BACKTRACE": "0"}
        # The limit is on CPU time, so that a busy machine does not look like an endless loop.
        command = ["sh", "-c", f"ulimit -t 5; exec ./batch {number}"]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | env, capture_output=True, errors="replace"
        )
        error = f"exit status {done.returncode}: {done.stderr.strip()}" if done.returncode else ""
        return Run(WORD.findall(done.stdout), error, log.read_text())
