"""Builds each kernel once for every instruction set; pyscreen._kernels picks one on import.

Any kernels/FOLDER/NAME.pyx becomes pyscreen._kernels.NAME. It is built for each instruction set if
it has the line "# pyscreen: vectorised", and otherwise only once.

PYSCREEN_BUILD=checked turns on bounds checks, and PYSCREEN_BUILD=sanitized adds ASan and UBSan.
PYSCREEN_TARGETS=avx2,portable builds only those instruction sets.
"""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

MODE = os.environ.get("PYSCREEN_BUILD", "release")
if MODE not in ("release", "checked", "sanitized"):
    raise SystemExit(f"PYSCREEN_BUILD must be release, checked or sanitized, not {MODE!r}")
GENERATED = Path("build", MODE)
VECTORISED_MARK = "# pyscreen: vectorised"

if sys.platform == "win32":
    COMMON_FLAGS = []
    TARGET_FLAGS = {"portable": [], "avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
else:
    COMMON_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
    COMMON_FLAGS += ["-Wno-unused-function"]
    AVX2 = ["-mavx2", "-mfma"]
    AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]
    TARGET_FLAGS = {"portable": [], "avx2": AVX2, "avx512": AVX512}
SANITIZER_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
MODE_FLAGS = {"release": [], "checked": ["-O1"], "sanitized": ["-O1", "-g", *SANITIZER_FLAGS]}


def wanted_targets() -> list[str]:
    is_x86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
    available = ",".join(TARGET_FLAGS) if is_x86 else "portable"
    return os.environ.get("PYSCREEN_TARGETS", available).split(",")


def compiled_for(target: str, kernel: Extension) -> Extension:
    """The kernel's generated C under a file name of its own, so that objects do not collide."""
    name = kernel.name.rpartition(".")[2]
    wrapper = GENERATED / f"{name}_{target}.c"
    text = f'#include "{Path(kernel.sources[0]).relative_to(GENERATED).as_posix()}"\n'
    if not wrapper.exists() or wrapper.read_text() != text:
        wrapper.write_text(text)
    return Extension(
        f"pyscreen._kernels.{target}.{name}",
        [wrapper.as_posix()],
        depends=[*kernel.sources, *map(Path.as_posix, Path("kernels").rglob("*.h"))],
        include_dirs=["."],
        extra_compile_args=COMMON_FLAGS + TARGET_FLAGS[target] + MODE_FLAGS[MODE],
        extra_link_args=SANITIZER_FLAGS if MODE == "sanitized" else [],
    )


def extensions() -> list[Extension]:
    sources = sorted(Path("kernels").rglob("*.pyx"))
    kernels = cythonize(
        [Extension(f"pyscreen._kernels.{path.stem}", [path.as_posix()]) for path in sources],
        build_dir=GENERATED.as_posix(),
        include_path=["."],
        compiler_directives={
            "language_level": 3,
            "boundscheck": MODE != "release",
            "initializedcheck": MODE != "release",
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "emit_code_comments": False,
            "show_performance_hints": MODE == "release",
        },
    )
    return [
        compiled_for(target, kernel)
        for path, kernel in zip(sources, kernels, strict=True)
        for target in (
            wanted_targets() if VECTORISED_MARK in path.read_text("utf-8") else ["portable"]
        )
    ]


class ParallelBuild(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()


setup(ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
