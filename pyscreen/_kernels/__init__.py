"""The compiled kernels, from the widest instruction set that this CPU has.

Set PYSCREEN_KERNELS to "portable", "avx2" or "avx512" to choose one yourself.
"""

import os

_ROOT = __path__[0]
__path__.append(os.path.join(_ROOT, "portable"))

from pyscreen._kernels.cpu import supported_targets  # noqa: E402

SUPPORTED = supported_targets()
TARGET = os.environ.get("PYSCREEN_KERNELS", SUPPORTED[-1])
if TARGET not in SUPPORTED:
    raise ImportError(f"PYSCREEN_KERNELS is {TARGET!r}, but this CPU can run only {SUPPORTED}")
__path__.insert(1, os.path.join(_ROOT, TARGET))
