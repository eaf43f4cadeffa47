"""The compiled kernels, for the widest instruction set that was built and that this CPU can run.

SUPPORTED lists all such instruction sets, narrowest first, and TARGET names the one in use. Set
PYSCREEN_KERNELS to one of them to choose it yourself.
"""

import os
from importlib.machinery import PathFinder

_ROOT = __path__[0]
__path__.append(os.path.join(_ROOT, "portable"))

from pyscreen._kernels.cpu import runnable_targets  # noqa: E402


def _is_built(target: str) -> bool:
    return PathFinder.find_spec("ordering", [os.path.join(_ROOT, target)]) is not None


SUPPORTED = [target for target in runnable_targets() if _is_built(target)]
if not SUPPORTED:
    raise ImportError(
        f"pyscreen's kernels were built for another CPU: this one runs only {runnable_targets()}. "
        "Install it again, without PYSCREEN_TARGETS"
    )
TARGET = os.environ.get("PYSCREEN_KERNELS") or SUPPORTED[-1]
if TARGET not in SUPPORTED:
    raise ImportError(
        f"PYSCREEN_KERNELS is {TARGET!r}, but this build has only {SUPPORTED} for this CPU"
    )
__path__.insert(1, os.path.join(_ROOT, TARGET))
