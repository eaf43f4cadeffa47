"""Heavy and optional libraries load only when they are needed."""

import subprocess
import sys

import pytest

OPTIONAL = {"scipy", "pandas", "polars", "narwhals", "tqdm", "matplotlib", "sklearn", "dask"}
SCREENS = """
import numpy as np, pyscreen as ps
from pyscreen.screening.methods import METHODS
X = np.random.default_rng(0).normal(size=(50, 20))
for method in METHODS.keys() - {"moderated"}:
    repr(ps.screen(X, X[:, 0] + X[:, 1], method, fdr=0.1))
"""
HELP = """
import contextlib, pyscreen.cli
with contextlib.suppress(SystemExit):
    pyscreen.cli.main(["select", "--help"])
"""


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (HELP, OPTIONAL),
        (SCREENS, OPTIONAL),
        (f"{SCREENS}repr(ps.select(X, X[:, 0] + X[:, 1]))", {"scipy.stats", *OPTIONAL} - {"scipy"}),
    ],
    ids=["help", "screen", "select"],
)
def test_nothing_heavy_is_loaded(code, unwanted):
    done = run(f"{code}\nimport sys; print(*sys.modules)")
    loaded = set(done.stdout.split())
    assert "pyscreen" in loaded, done.stderr
    assert not loaded & unwanted


@pytest.mark.parametrize(
    ("module", "library", "distribution"),
    [("plots", "matplotlib", "matplotlib"), ("estimators", "sklearn", "scikit-learn")],
)
def test_a_missing_extra_is_named(module, library, distribution):
    done = run(f"import sys, pyscreen; sys.modules[{library!r}] = None; pyscreen.{module}")
    assert f"pip install {distribution}" in done.stderr
