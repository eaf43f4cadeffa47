"""The choice among the builds of the kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pyscreen import _kernels
from pyscreen._kernels import cpu, ordering

pytestmark = pytest.mark.kernel


def test_target_names_the_build_in_use():
    assert Path(ordering.__file__).parent.name == _kernels.TARGET


@pytest.fixture
def import_with(tmp_path):
    """Imports a copy of the package in which only some targets have vectorised kernels."""
    root = tmp_path / "pyscreen" / "_kernels"
    (root / "portable").mkdir(parents=True)
    (root.parent / "__init__.py").touch()
    shutil.copy(_kernels.__file__, root)
    shutil.copy(cpu.__file__, root / "portable")

    def run(built, wanted=""):
        for target in built:
            (root / target).mkdir(exist_ok=True)
            shutil.copy(ordering.__file__, root / target)
        done = subprocess.run(
            [sys.executable, "-S", "-c", "from pyscreen import _kernels as k; print(k.TARGET)"],
            cwd=tmp_path,
            env=os.environ | {"PYSCREEN_KERNELS": wanted, "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        return (done.stdout or done.stderr).splitlines()[-1]

    return run


def test_portable_only_build_is_named_so(import_with):
    assert import_with(["portable"]) == "portable"
    assert "this build has only ['portable']" in import_with(["portable"], wanted="avx2")


def test_widest_runnable_build_is_chosen(import_with):
    assert import_with(["portable", "avx2", "avx512"]) == cpu.runnable_targets()[-1]


def test_build_for_another_cpu_is_refused(import_with):
    assert "built for another CPU" in import_with([])
