"""Builds the kernels, once for each instruction set; pyscreen._kernels picks one on import.

Any kernels/FOLDER/NAME.pyx becomes pyscreen._kernels.NAME. It is built for each instruction set if
it has the line "# pyscreen: vectorised", and otherwise only once.

PYSCREEN_TARGETS=avx2,portable builds only those instruction sets; "native" is this CPU's widest.
PYSCREEN_TARGETS=none is for an editable install whose kernels are built apart.
PYSCREEN_BUILD=checked turns on bounds checks, and PYSCREEN_BUILD=sanitized adds ASan and UBSan.
"""

import gc
import os
import shlex
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MODE = os.environ.get("PYSCREEN_BUILD", "release")
if MODE not in ("release", "checked", "sanitized"):
    raise SystemExit(f"PYSCREEN_BUILD must be release, checked or sanitized, not {MODE!r}")
GENERATED = Path("build", MODE)
VECTORISED_MARK = "# pyscreen: vectorised"
RUNTIME = "pyscreen._kernels._runtime"  # Cython's memoryviews, compiled once for all the kernels

PLATFORM = sysconfig.get_platform()
IS_WINDOWS = PLATFORM.startswith("win")
MACHINE = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}.get(
    PLATFORM.rpartition("-")[2]
)
# MSVC has no arithmetic on vector types, so Windows is built by the clang that Zig ships on PyPI.
USES_ZIG = bool(IS_WINDOWS and MACHINE and find_spec("ziglang"))
USES_MSVC = IS_WINDOWS and not USES_ZIG
ZIG = [sys.executable, "-m", "ziglang", "cc"]

COMMON_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
COMMON_FLAGS += ["-Wno-unused-function"]
# Each also defines PYSCREEN_<TARGET>, by which kernels/simd/vectors.h chooses its vectors.
FEATURES = {
    "scalar": [],
    "portable": [],
    "neon": [],
    "avx2": ["avx2", "fma"],
    "avx512": ["avx2", "fma", "avx512f", "avx512dq", "avx512bw", "avx512vl"],
}
MACHINE_TARGETS = {
    "x86_64": ["portable", "avx2", "avx512"],
    "aarch64": ["neon"],
    None: ["portable"],
}
SANITIZER_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
MODE_FLAGS = {"release": [], "checked": ["-O1"], "sanitized": ["-O1", "-g", *SANITIZER_FLAGS]}


def native_target(available: list[str]) -> str:
    """The widest whose features the compiler finds in this CPU."""
    if len(available) == 1:
        return available[0]
    compiler = ZIG if USES_ZIG else shlex.split(os.getenv("CC") or sysconfig.get_config_var("CC"))
    query = [*compiler, "-march=native", "-dM", "-E", "-x", "c", "-"]
    macros = subprocess.run(query, input="", stdout=subprocess.PIPE, text=True).stdout.split()
    return next(
        target
        for target in reversed(available)
        if all(f"__{feature.upper()}__" in macros for feature in FEATURES[target])
    )


def wanted_targets() -> list[str]:
    available = ["scalar"] if USES_MSVC else MACHINE_TARGETS[MACHINE]
    possible = ["native", *available] + ([] if USES_MSVC else ["scalar", "portable"])
    asked = os.environ.get("PYSCREEN_TARGETS")
    names = asked.split(",") if asked else available
    if not set(names) <= set(possible):
        raise SystemExit(f"PYSCREEN_TARGETS must be among {sorted(set(possible))}, not {asked!r}")
    return sorted({native_target(available) if name == "native" else name for name in names})


def compiled_for(target: str, kernel: Extension) -> Extension:
    """The kernel's generated C under a file name of its own, so that objects do not collide."""
    name = kernel.name.rpartition(".")[2]
    wrapper = GENERATED / f"{name}_{target}.c"
    text = f'#include "{Path(kernel.sources[0]).relative_to(GENERATED).as_posix()}"\n'
    if not wrapper.exists() or wrapper.read_text() != text:
        wrapper.write_text(text)
    flags = [*COMMON_FLAGS, *(f"-m{feature}" for feature in FEATURES[target]), *MODE_FLAGS[MODE]]
    if kernel.name == RUNTIME:
        flags.append("-O1")  # it has no loops that matter
    return Extension(
        f"pyscreen._kernels.{target}.{name}",
        [wrapper.as_posix()],
        depends=[*kernel.sources, *map(Path.as_posix, Path("kernels").rglob("*.h"))],
        include_dirs=["."],
        define_macros=[(f"PYSCREEN_{target.upper()}", "1")],
        extra_compile_args=[] if USES_MSVC else flags,
        extra_link_args=SANITIZER_FLAGS if MODE == "sanitized" else [],
    )


def extensions() -> list[Extension]:
    if os.environ.get("PYSCREEN_TARGETS") == "none":
        return []
    sources = {f"pyscreen._kernels.{path.stem}": path for path in Path("kernels").rglob("*.pyx")}
    vectorised = {name for name in sources if VECTORISED_MARK in sources[name].read_text("utf-8")}
    targets = wanted_targets()
    kernels = cythonize(
        [Extension(name, [path.as_posix()]) for name, path in sorted(sources.items())]
        + [Extension(RUNTIME, ["_runtime.c"])],
        build_dir=GENERATED.as_posix(),
        include_path=["."],
        shared_utility_qualified_name=RUNTIME,
        nthreads=os.cpu_count() if sys.platform == "linux" else 0,
        compiler_directives={
            "language_level": 3,
            "boundscheck": MODE != "release",
            "initializedcheck": MODE != "release",
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
            "emit_code_comments": False,
            "show_performance_hints": MODE == "release",
        },
    )
    kernels.sort(key=lambda kernel: -os.path.getsize(kernel.sources[0]))  # the slowest first
    return [
        compiled_for(target, kernel)
        for kernel in kernels
        for target in (targets if kernel.name in vectorised else ["portable"])
    ]


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        if self.inplace:  # pip would build an editable install anew each time, in a scratch folder
            self.build_lib = self.build_temp = str(GENERATED / sys.implementation.cache_tag)
        super().run()

    def build_extension(self, ext: Extension) -> None:
        if not USES_ZIG:
            return super().build_extension(ext)
        output = Path(self.get_ext_fullpath(ext.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        libraries = self.libraries or [f"python{sys.version_info.major}{sys.version_info.minor}"]
        command = [*ZIG, "-target", f"{MACHINE}-windows-gnu", "-shared", "-s", "-DMS_WIN64="]
        command += [*ext.extra_compile_args, *(f"-D{name}" for name, _ in ext.define_macros)]
        command += [f"-I{folder}" for folder in ext.include_dirs + self.include_dirs]
        command += [f"-L{folder}" for folder in self.library_dirs if os.path.isdir(folder)]
        command += [*ext.sources, *(f"-l{library}" for library in libraries), "-o", str(output)]
        subprocess.run([*command, f"-Wl,--out-implib,{GENERATED / ext.name}.lib"], check=True)


if __name__ == "__main__":
    gc.disable()  # Cython makes little garbage, and looking for it takes a tenth of its time
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
