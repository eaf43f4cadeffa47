"""The choice among the builds of the kernels."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pyscreen import _kernels
from pyscreen._kernels import _runtime, cpu, ordering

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
    for module in (cpu, _runtime):
        shutil.copy(module.__file__, root / "portable")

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
    assert (
        import_with(["scalar", "portable", "neon", "avx2", "avx512"]) == cpu.runnable_targets()[-1]
    )


def test_build_for_another_cpu_is_refused(import_with):
    assert "built for another CPU" in import_with([])


# Bits as Intel's manual numbers them: of CPUID leaf 1, of leaf 7, and of XCR0.
AVX2_NEEDS = {
    "fma": (0, 12),
    "osxsave": (0, 27),
    "avx": (0, 28),
    "avx2": (1, 5),
    "xmm": (2, 1),
    "ymm": (2, 2),
}
AVX512_NEEDS = {
    "f": (1, 16),
    "dq": (1, 17),
    "bw": (1, 30),
    "vl": (1, 31),
    "masks": (2, 5),
    "upper_halves": (2, 6),
    "zmm16": (2, 7),
}


@pytest.mark.parametrize("lacking", [None, *AVX2_NEEDS, *AVX512_NEEDS])
def test_each_feature_and_the_systems_support_is_needed(lacking):
    registers = [0, 0, 0]
    for name, (register, bit) in (AVX2_NEEDS | AVX512_NEEDS).items():
        registers[register] |= (name != lacking) << bit
    expected = [] if lacking in AVX2_NEEDS else ["avx2"] if lacking else ["avx2", "avx512"]
    assert cpu.x86_targets(*registers) == expected


@pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() != "x86_64", reason="reads Linux's x86 flags"
)
def test_probe_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    runnable = cpu.runnable_targets()
    assert ("avx2" in runnable) == ({"avx2", "fma"} <= flags)
    assert ("avx512" in runnable) == ({"avx512f", "avx512dq", "avx512bw", "avx512vl"} <= flags)
