"""Builds and runs the programs of the table, each text only once for a set of flags."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from generated.running import HERE, LINKER, POISON

SOURCES = (".f", ".f90", ".c")


def write(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def sources(files):
    return [name for name in files if name.lower().endswith(SOURCES)]


class Builder:
    def __init__(self, gfortran, folder):
        self.gfortran, self.folder = gfortran, folder
        self.outputs = {}
        subprocess.run([gfortran, "-c", "-O1", HERE / "threads.c"], cwd=folder, check=True)

    def printed(self, files, flags, real_threads):
        """Return the words that a program prints. It must compile, and end well."""
        key = (*files.items(), *flags)
        if key not in self.outputs:
            with TemporaryDirectory(dir=self.folder) as folder:
                write(files, Path(folder))
                self.outputs[key] = self.build_and_run(folder, files, flags, real_threads)
        return self.outputs[key]

    def build_and_run(self, folder, files, flags, real_threads):
        def call(*command):
            env = os.environ | {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
            done = subprocess.run(
                command, cwd=folder, env=env, capture_output=True, errors="replace", timeout=120
            )
            assert not done.returncode, f"fails with [{' '.join(flags)}]\n{done.stderr}"
            return done.stdout.split()

        options = [self.gfortran, "-O0", "-w", "-fmax-errors=1", "-fbounds-check", *POISON, *flags]
        if "-fopenmp" in flags and not real_threads:
            call(*options, "-fsanitize=thread", "-c", *sources(files))
            objects = [f"{Path(name).stem}.o" for name in sources(files)]
            call(self.gfortran, *objects, self.folder / "threads.o", "-lgomp", *LINKER)
        else:
            call(*options, *sources(files), *LINKER)
        return call("./a.out")
