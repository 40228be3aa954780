"""Compile the core with mypyc when a wheel is built, unless FORTFLOW_COMPILE is 0.

Editable installs are never compiled: an extension module would hide later edits to its source.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/fortflow")
COMPILED_LAYERS = ["source", "syntax", "semantics", "analysis"]
# Every command spends its time in these. The rest get -O1, which takes less than half as long.
HOT = ["source", "syntax", "semantics", "analysis/accesses", "analysis/flow"]


def compiled_core(scratch: str) -> list[Extension]:
    """Return one shared library for the whole core, and a small loader for each module."""
    from mypyc.build import mypycify

    paths = [PACKAGE / "trace.py"]
    for layer in COMPILED_LAYERS:
        paths += sorted((PACKAGE / layer).rglob("*.py"))
    modules = [str(path) for path in paths if path.name != "__init__.py"]
    # The interpreted layers import packages that the build environment lacks.
    flags = ["--follow-imports=silent", f"--cache-dir={scratch}/mypy"]
    extensions = mypycify(
        flags + modules,
        opt_level="2",
        debug_level="0",
        multi_file=True,
        group_name="fortflow._core",
        target_dir=f"{scratch}/c",
    )
    extensions[0].include_dirs.append(f"{scratch}/c/fortflow")  # where mypyc puts the headers
    return extensions


def optimisation(source: str) -> list[str]:
    """mypyc calls the C file of `a/b.py` `__native_a___b.c`, and those of its runtime otherwise."""
    module = Path(source).stem.removeprefix("__native_").replace("___", "/")
    is_hot = module.startswith(tuple(f"fortflow/{folder}/" for folder in HOT))
    return [] if is_hot or not Path(source).stem.startswith("__native_") else ["-O1"]


class BuildOnAllCores(build_ext):
    """setuptools spreads only whole extensions over the cores, and the core is one."""

    def build_extensions(self) -> None:
        compile_all = self.compiler.compile

        def compile_each(sources: list[str], extra_postargs: list[str], **named) -> list[str]:
            def compile_one(source: str) -> list[str]:
                flags = extra_postargs + optimisation(source)
                return compile_all([source], extra_postargs=flags, **named)

            largest_first = sorted(sources, key=os.path.getsize, reverse=True)
            return [each for objects in pool.map(compile_one, largest_first) for each in objects]

        self.compiler.compile = compile_each
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            super().build_extensions()


compiling = "bdist_wheel" in sys.argv and os.environ.get("FORTFLOW_COMPILE") != "0"

# setuptools packs all that it finds in its build folder, so each build gets an empty one.
with TemporaryDirectory(prefix="fortflow-build-") as scratch:
    setup(
        ext_modules=compiled_core(scratch) if compiling else [],
        cmdclass={"build_ext": BuildOnAllCores},
        options={"build": {"build_base": scratch}, "build_ext": {"parallel": os.cpu_count()}},
    )
