"""`select(goal="predict")` beside `cv.glmnet`, on the same folds. Needs R with glmnet on the path.

Usage: python -m benchmarks.study_prediction [real] [large] [simulations] [classes] [prices]
    [calibration] [growth] [--runs N] [--keep FOLDER]
"""

import argparse
import shutil
import time
import warnings
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

import pyscreen as ps
from benchmarks import prediction_designs as designs
from benchmarks.prediction_designs import splits
from benchmarks.prediction_peers import PEERS, peer_fits
from benchmarks.timing import print_table

predictor = partial(ps.select, goal="predict", n_jobs=1)
_HEADER = ["Ours", "20 features", *PEERS, "Ours − lasso", "Its error", "Seconds", "Lasso's"]


def compared(name, repeats, folder):
    """Mean C-indices over the splits, and CPU seconds for one fit."""
    ours, short, seconds, outcomes = [], [], [], []
    for X, y, new, outcome in splits(name, repeats):
        start = time.process_time()
        fit = predictor(X, y)
        seconds.append(time.process_time() - start)
        ours.append(ps.concordance(fit.predict(new), outcome))
        short.append(ps.concordance(predictor(X, y, max_features=20).predict(new), outcome))
        outcomes.append(outcome)
    fits = {peer: peer_fits(name, repeats, peer, folder) for peer in PEERS}
    theirs = {
        peer: [ps.concordance(fit[0], y) for fit, y in zip(each, outcomes, strict=True)]
        for peer, each in fits.items()
    }
    gains = np.subtract(ours, theirs["lasso"])
    independent = repeats if name in designs.SIMULATED else designs.FOLDS
    return [
        *(np.mean(each) for each in (ours, short, *theirs.values())),
        gains.mean(),
        gains.std(ddof=1) / np.sqrt(independent),
        np.median(seconds),
        np.median([fit[2] for fit in fits["lasso"]]),
    ]


def _table(title, rows):
    def shown():
        found = []
        for name, values in rows:
            found.append(values)
            yield [name, *(f"{value:.3f}" for value in values)]
        yield ["mean", *(f"{value:.3f}" for value in np.mean(found, axis=0)[:6]), "", "", ""]

    print_table(title, ["Data", *_HEADER], shown())


def real(runs, folder):
    repeats = {name: 1 if name in ("wheat", "dlbcl") else 3 for name in designs.NINE}
    _table("Five-fold C-index", ((k, compared(k, count, folder)) for k, count in repeats.items()))


def large(runs, folder):
    _table("Five-fold C-index", ((name, compared(name, 1, folder)) for name in designs.LARGE))


def simulations(runs, folder):
    title = "C-index on 2,000 new rows"
    _table(title, ((name, compared(name, runs, folder)) for name in designs.LINEAR))
    for names in designs.CURVED, designs.HEAVY:
        _table(title, ((name, compared(name, max(runs // 3, 2), folder)) for name in names))


def classes(runs, folder):
    def row(name, repeats):
        ours, theirs = [], []
        peers = peer_fits(name, repeats, "elastic net", folder)
        for (X, y, new, outcome), peer in zip(splits(name, repeats), peers, strict=True):
            ours += (predictor(X, y).predict(new, type="class") == outcome).tolist()
            theirs += (np.unique(y)[peer[0].astype(int)] == outcome).tolist()
        return name, float(np.mean(ours)), float(np.mean(theirs))

    print_table("Accuracy", ["Data", "Ours", "Elastic net"], starmap(row, designs.CLASSES.items()))


def prices(runs, folder):
    warnings.filterwarnings("ignore", ".* which the fit has not seen")
    errors, covered, peers = [], [], peer_fits("ames", 1, "lasso", folder)
    for (X, y, new, outcome), peer in zip(splits("ames", 1), peers, strict=True):
        fit = predictor(X, y)
        logs = np.column_stack([np.log(fit.predict(new, type="response")), peer[0]])
        errors.append(logs - np.log(outcome)[:, None])
        low, high = fit.predict(new, type="interval").T
        covered += ((low <= outcome) & (outcome <= high)).tolist()
    row = [*np.sqrt(np.mean(np.vstack(errors) ** 2, axis=0)).tolist(), float(np.mean(covered))]
    print_table("Ames: RMS error in log price", ["Ours", "Lasso", "90% intervals cover"], [row])


def calibration_slope(chances, outcomes):
    """Of a logistic regression of the outcomes on the predicted log odds."""
    design = np.column_stack([logit(np.clip(chances, 1e-6, 1 - 1e-6)), np.ones(len(chances))])

    def loss(coef):
        return np.mean(np.logaddexp(0, design @ coef) - outcomes * (design @ coef))

    return float(minimize(loss, [1, 0]).x[0])


def _calibrated(parts, goal):
    """The slope for y cut in two, and the coverage of its intervals, over all the new rows."""
    chances, outcomes, covered = [], [], []
    for X, y, new, outcome in parts:
        is_binary, cut = len(np.unique(y)) == 2, np.quantile(y, 0.6)
        high, new_high = (y, outcome) if is_binary else (y > cut, outcome > cut)
        chances += ps.select(X, high, goal=goal, n_jobs=1).predict(new, type="response").tolist()
        outcomes += new_high.tolist()
        if not is_binary:
            low, up = ps.select(X, y, goal=goal, n_jobs=1).predict(new, type="interval").T
            covered += ((low <= outcome) & (outcome <= up)).tolist()
    slope = calibration_slope(np.array(chances), np.array(outcomes, float))
    return slope, float(np.mean(covered)) if covered else ""


def calibration(runs, folder):
    names = dict.fromkeys((*designs.LINEAR[::2], "20 correlated", "additive"), runs)
    if designs.DATA.is_dir():
        names |= dict.fromkeys(("alon", "west", "gravier", "riboflavin", "eye", "wheat"), 4)
    rows = (
        [name, *(v for goal in ("predict", "explain") for v in _calibrated(splits(name, k), goal))]
        for name, k in names.items()
    )
    header = ["Data", "Slope", "90% intervals cover", "Explaining fit's slope", "Its intervals"]
    print_table("Calibration on new rows", header, rows)


def _seconds(X, y):
    start = time.process_time()
    predictor(X, y)
    return time.process_time() - start


def growth(runs, folder):
    def row(small, big):
        rng, data = np.random.default_rng(0), []
        for shape in small, big:
            X = rng.standard_normal(shape, dtype=np.float32)
            data.append((X, X[:, :20].sum(axis=1) + 3 * rng.standard_normal(len(X))))
        times = [_seconds(*each) for each in data]
        return "{:,} × {:,}".format(*small), "{:,} × {:,}".format(*big), *times, times[1] / times[0]

    shapes = [((10_000, 200), (100_000, 200)), ((200, 10_000), (200, 100_000))]
    header = ["From", "To", "Seconds", "Seconds", "Ratio"]
    print_table("Ten times the rows or the columns", header, (row(*each) for each in shapes))


if __name__ == "__main__":
    with_data = real, large, classes, prices
    parts = {part.__name__: part for part in (*with_data, simulations, calibration, growth)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--runs", type=int, default=6, help="of each simulation")
    parser.add_argument("--keep", type=Path, help="a folder for glmnet's predictions")
    arguments = parser.parse_args()
    for part in map(parts.__getitem__, arguments.parts):
        if part in with_data and not designs.DATA.is_dir():
            print(
                f"\nThe real data sets are not in {designs.DATA}, so {part.__name__} was not run."
            )
        elif part not in (calibration, growth) and not (shutil.which("Rscript") or arguments.keep):
            print(f"\nRscript is not on the path, so {part.__name__} was not run.")
        else:
            part(arguments.runs, arguments.keep)
