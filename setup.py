"""Compile the core with mypyc when a wheel is built, unless FORTFLOW_COMPILE is 0.

Editable installs are never compiled: an extension module would hide later edits to its source.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Extension, setup

PACKAGE = Path("src/fortflow")
COMPILED_LAYERS = ["source", "syntax", "semantics", "analysis"]


def compiled_core(scratch: str) -> list[Extension]:
    """Return one shared library for the whole core, and a small loader for each module."""
    from mypyc.build import mypycify

    paths = [PACKAGE / "trace.py"]
    for layer in COMPILED_LAYERS:
        paths += sorted((PACKAGE / layer).rglob("*.py"))
    modules = [str(path) for path in paths if path.name != "__init__.py"]
    # The interpreted layers import packages that the build environment lacks.
    flags = ["--follow-imports=silent", f"--cache-dir={scratch}/mypy"]
    return mypycify(
        flags + modules,
        opt_level="2",
        debug_level="0",
        group_name="fortflow._core",
        target_dir=f"{scratch}/c",
    )


compiling = "bdist_wheel" in sys.argv and os.environ.get("FORTFLOW_COMPILE") != "0"

# setuptools packs all that it finds in its build folder, so each build gets an empty one.
with TemporaryDirectory(prefix="fortflow-build-") as scratch:
    setup(
        ext_modules=compiled_core(scratch) if compiling else [],
        options={"build": {"build_base": scratch}, "build_ext": {"parallel": os.cpu_count()}},
    )
