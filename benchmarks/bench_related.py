"""The time of a screen of related rows, over a plain screen's; and of a kinship, beside GEMMA.

env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python -m benchmarks.bench_related [--bed FILE.bed]

The PLINK files must have the trait in the .fam file, with NA where it is missing.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal, sparse

import pyscreen as ps
from benchmarks.timing import best_times, print_table

screen = partial(ps.screen, n_jobs=1)


def designs() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for n, p, share in ((400, 10_000, 1), (4000, 2000, 1), (20_000, 2000, 0.05)):
        X = rng.standard_normal((p, n)).T
        if share < 1:
            X = sparse.csc_array(np.where(share > rng.random((p, n)).T, np.ceil(np.abs(X)), 0))
        y, donors = signal.lfilter([1], [1, -0.7], rng.standard_normal(n)), np.arange(n) * 8 // n
        cases = [
            (donors % 2, {"groups": donors}),
            (y, {"groups": np.arange(n) // 8}),
            (y, {"serial": True}),
        ]
        ratios = []
        for response, options in cases:
            calls = partial(screen, X, response), partial(screen, X, response, **options)
            plain, related = best_times(*calls, repeats=3)
            ratios.append(related / plain)
        yield [f"{n:,} × {p:,}" + ", sparse" * (share < 1), *ratios]


def beside_gemma(bed: Path) -> list[float]:
    y = np.genfromtxt(bed.with_suffix(".fam"), usecols=5)
    with tempfile.TemporaryDirectory() as folder:

        def gemma() -> None:
            common = ["gemma", "-bfile", str(bed.with_suffix("")), "-outdir", folder]
            alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            for task in (["-gk", "2"], ["-k", f"{folder}/result.sXX.txt", "-lmm", "3"]):
                subprocess.run(common + task, check=True, capture_output=True, env=alone)

        ours, theirs = best_times(lambda: screen(ps.read(bed), y, kinship=True), gemma, repeats=2)
    return [ours, theirs, theirs / ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bed", type=Path)
    if bed := parser.parse_args().bed:
        print_table("Kinship", ["pyscreen, s", "GEMMA, s", "Ratio"], [beside_gemma(bed)])
    else:
        print_table("Over a plain screen", ["X", "8 donors", "Groups of 8", "Serial"], designs())


if __name__ == "__main__":
    main()
