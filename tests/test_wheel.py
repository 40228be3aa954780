"""An uncompiled wheel holds the whole package, and works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
BUILD = "from setuptools.build_meta import build_wheel; build_wheel('dist')"


def test_the_wheel(tmp_path):
    pytest.importorskip("setuptools", "77")
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")
    source = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=litter)
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ["pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"]:
        shutil.copy(ROOT / name, tmp_path)
    environment = os.environ | {"FORTFLOW_COMPILE": "0"}
    subprocess.run([sys.executable, "-c", BUILD], cwd=tmp_path, env=environment, check=True)

    (wheel,) = tmp_path.glob("dist/fortflow-*-py3-none-any.whl")
    with ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files
    assert "fortflow/py.typed" in files
    (about,) = tmp_path.glob("site/*.dist-info")
    assert (about / "licenses" / "LICENSE").exists()
    assert "fortflow = fortflow.cli.main:main" in (about / "entry_points.txt").read_text()

    # The working folder comes first in the search for `fortflow`.
    model = ROOT / "examples" / "model"
    command = [sys.executable, "-m", "fortflow", "analyze", model, "--no-cache", "--format", "json"]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path / "site"))
    assert report["accesses"] > 0 and not report["opaque_statements"]
