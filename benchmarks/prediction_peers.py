"""`cv.glmnet` at its defaults and `lambda.min`, through the `Rscript` on the path."""

import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pyscreen as ps
from benchmarks.prediction_designs import splits

PEERS = {"lasso": 1.0, "elastic net": 0.5, "ridge": 0.0}

_SOURCE = """
invisible(loadNamespace("glmnet"))
input <- file("stdin", "r")
while (length(job <- scan(input, "", sep = "\\t", nlines = 1, quiet = TRUE))) {
  read <- function(name) readBin(file.path(job[1], name), "double", as.numeric(job[5]))
  y <- read("y")
  x <- matrix(read("x"), length(y))
  family <- job[2]
  if (family == "cox") y <- cbind(time = y, status = read("event"))
  if (job[4] == "True") x <- Matrix::Matrix(x, sparse = TRUE)
  set.seed(1)
  start <- proc.time()
  fit <- suppressWarnings(glmnet::cv.glmnet(x, y, family = family, alpha = as.numeric(job[3])))
  seconds <- (proc.time() - start)[["user.self"]]
  index <- predict(fit, matrix(read("new"), ncol = ncol(x)), s = "lambda.min")
  if (family == "multinomial") index <- apply(index[, , 1], 1, which.max) - 1
  size <- as.numeric(fit$nzero[fit$index[1]])
  writeBin(c(size, seconds, if (family == "cox") -index else index), file.path(job[1], "out"))
  cat("done\\n")
  flush(stdout())
}
"""


@cache
def _r() -> subprocess.Popen:
    """One R for all the fits, as loading glmnet takes longer than most of them."""
    command = ["Rscript", "-e", "eval(parse(text = Sys.getenv('SOURCE')))"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | {"SOURCE": _SOURCE}, **pipes)


def glmnet(X, y, new, alpha: float) -> tuple[np.ndarray, float, float]:
    """The index on the `new` rows, or the code of a class; the model's size; the CPU seconds."""
    if not isinstance(X, np.ndarray):  # a frame of prices, which glmnet's users would log
        import pandas as pd

        both = pd.get_dummies(pd.concat([X, new])).to_numpy(float)
        X, new, y = both[: len(X)], both[len(X) :], np.log(y)
    event, family = np.zeros(1), "gaussian"
    if isinstance(y, ps.Survival):  # glmnet refuses a time of 0
        y, event, family = y.time + 1, y.event, "cox"
    elif y.dtype.kind == "U":
        y, family = np.unique(y, return_inverse=True)[1], "multinomial"
    elif len(np.unique(y)) == 2:
        family = "binomial"
    with TemporaryDirectory() as folder:
        for name, values in {"x": X, "y": y, "event": event, "new": new}.items():
            np.asarray(values, float).T.tofile(Path(folder, name))
        job = folder, family, alpha, (X == 0).mean() > 0.9, max(X.size, new.size)
        print(*job, sep="\t", file=_r().stdin, flush=True)
        if not _r().stdout.readline():
            raise RuntimeError("R stopped; the study needs its package glmnet")
        found = np.fromfile(Path(folder, "out"))
    return found[2:], found[0], found[1]


def peer_fits(name: str, repeats: int, peer: str, folder: Path | None) -> list[tuple]:
    """`glmnet` on each split. They take long, so they may be kept in a `folder`."""
    fits = []
    for k, (X, y, new, _) in enumerate(splits(name, repeats)):
        file = folder and folder / f"{name}, {peer}, {k}.npy"
        if file and file.exists():
            saved = np.load(file)
            fits.append((saved[2:], *saved[:2]))
            continue
        fits.append(glmnet(X, y, new, PEERS[peer]))
        if file:
            np.save(file, np.r_[fits[-1][1:], fits[-1][0]])
    return fits
