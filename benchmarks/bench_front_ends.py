"""Every method through Python, the estimators and the command line, on unusual shapes and values.

Name some of the cases to run only those: `python -m benchmarks.bench_front_ends start-up tall`.
"""

import compileall
import contextlib
import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pyscreen as ps
from benchmarks.timing import best_times, print_table
from pyscreen.cli import main
from pyscreen.estimators import ConcordanceSelector, Screener
from pyscreen.screening.methods import METHODS

Draw = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]
SELECTIONS = ("gc-ss", "pc-ss", "psc", "isis")
# So that the whole benchmark takes minutes.
TOO_SLOW_TO_REPEAT = 2  # seconds
MOST_ROWS = 50_000  # for the methods of `select` other than the default
CASES: dict[str, tuple[int, int, str, Draw]] = {
    "tiny": (20, 50, "Laplace", lambda rng, shape: rng.laplace(size=shape)),
    "square": (100, 100, "logistic", lambda rng, shape: rng.logistic(size=shape)),
    "counts": (
        700,
        30_000,
        "geometric counts, int32",
        lambda rng, shape: rng.geometric(np.geomspace(0.9, 1e-3, shape[1]), shape).astype("i4"),
    ),
    "rounded": (
        9000,
        1500,
        "Pareto to one decimal, column-major",
        lambda rng, shape: rng.pareto(2.5, shape[::-1]).round(1).T,
    ),
    "tall": (
        1_000_000,
        200,
        "exponential, float32",
        lambda rng, shape: rng.standard_exponential(shape, np.float32),
    ),
    "wide": (
        100,
        2_000_000,
        "crowded near 0, float32",
        lambda rng, shape: np.square(rng.random(shape, np.float32)),
    ),
}


def simulate(n: int, p: int, draw: Draw) -> np.ndarray:
    """X, with y in its last column, as the command line needs it."""
    rng = np.random.default_rng(0)
    X = draw(rng, (n, p + 1))
    signal = X[:, [p // 2, p // 3, p - 1]]
    signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    X[:, p] = 1000 * (signal @ [1, -1, 1] + 0.2 * rng.logistic(size=n))
    return X


def command(*words: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if main(words):
            raise SystemExit(f"pyscreen {' '.join(words)} failed")


def compare(method: str, X: np.ndarray, y: np.ndarray, file: Path) -> list[object]:
    """The command runs in this process: its start-up has a table of its own."""
    job, make = ("screen", Screener) if method in METHODS else ("select", ConcordanceSelector)
    call = partial(getattr(ps, job), X, y, method)
    (python,) = best_times(call, repeats=1)
    ratios: list[object] = ["not timed"] * 2
    if python < TOO_SLOW_TO_REPEAT:
        python, *others = best_times(
            call,
            partial(make(method, n_jobs=-1).fit, X, y),
            partial(command, job, str(file), "--target", f"x{X.shape[1]}", "--method", method),
            repeats=20,
            budget=max(0.1, 3 * python),
        )
        ratios = [other / python for other in others]
    return [f"{1e3 * python:,.2f}", f"{1e9 * python / X.size:,.1f}", *ratios]


def front_ends(n: int, p: int, draw: Draw) -> Iterator[list[object]]:
    table = simulate(n, p, draw)
    with tempfile.TemporaryDirectory() as folder:
        for method in (*METHODS, *SELECTIONS):
            rows = min(n, MOST_ROWS) if method in SELECTIONS[1:] else n
            if not (file := Path(folder, f"{rows}.npy")).exists():
                np.save(file, table[:rows])
                ps.read(file)  # so that the reader's imports are not timed
            label = method if rows == n else f"{method}, first {rows:,} rows"
            yield [label, *compare(method, table[:rows, :p], table[:rows, p].copy(), file)]


def pipelines() -> Iterator[list[object]]:
    """With `transform` as well, and names to check."""
    for n, p in ((300, 200_000), (200_000, 300)):
        table = simulate(n, p, lambda rng, shape: rng.standard_exponential(shape))
        frame = pd.DataFrame(table[:, :p], columns=[f"gene{k}" for k in range(p)])
        for kind, X in (("array", table[:, :p]), ("pandas", frame)):
            python, estimator = best_times(
                partial(ps.screen, X, table[:, p], keep=20, n_jobs=1),
                partial(Screener(keep=20).fit_transform, X, table[:, p]),
                budget=1,
            )
            yield [f"{n:,} × {p:,}", kind, 1e3 * python, estimator / python]


def start_up(folder: str) -> Iterator[list[object]]:
    np.save(Path(folder, "9x9.npy"), np.eye(9))
    pd.DataFrame(np.eye(9)).add_prefix("x").to_csv(Path(folder, "9x9.csv"), index=False)
    first_screen = "import numpy, pyscreen; X = numpy.eye(9); pyscreen.screen(X, X[0])"
    commands = {
        "python": ["-c", ""],
        "import numpy": ["-c", "import numpy"],
        "import numpy, scipy.special": ["-c", "import numpy, scipy.special"],
        "import pyscreen": ["-c", "import pyscreen"],
        "import pyscreen, and a first screen": ["-c", first_screen],
        "pyscreen --help": ["-m", "pyscreen", "--help"],
        "pyscreen screen --help": ["-m", "pyscreen", "screen", "--help"],
    }
    for name in ("9x9.npy", "9x9.csv"):
        words = ["-m", "pyscreen", "screen", f"{folder}/{name}", "--target", "x0"]
        commands[f"pyscreen screen {name}"] = words
    compileall.compile_dir(ps.__path__[0], quiet=1)  # as an installer would
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    times = best_times(*(partial(run, [sys.executable, *words]) for words in commands.values()))
    for name, time in zip(commands, times, strict=True):
        yield [name, 1e3 * time, time / times[1]]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["start-up", *CASES, "pipelines"]
    if "start-up" in wanted:
        with tempfile.TemporaryDirectory() as folder:
            print_table("A new process", ["Command", "ms", "× import numpy"], start_up(folder))
    for name, (n, p, about, draw) in CASES.items():
        if name in wanted:
            print_table(
                f"{n:,} × {p:,}, {about}, on every core",
                ["Method", "Python, ms", "ns per cell", "Estimator ÷ Python", "Command ÷ Python"],
                front_ends(n, p, draw),
            )
    if "pipelines" in wanted:
        header = ["Shape", "X", "screen, ms", "fit_transform ÷ screen"]
        print_table("Screener in a pipeline, on one thread", header, pipelines())
