"""`interactions` beside PLINK 1.9's --fast-epistasis, on one thread and the same .bed file.

python -m benchmarks.bench_interactions [--shapes 2000x4000 ...]

Both sides read the file. PLINK's time includes its start, which takes a few milliseconds.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from bed_reader import to_bed

import pyscreen as ps
from benchmarks.interaction_designs import binary, genotypes, lines
from benchmarks.timing import best_times, print_table

SHAPES = "500x5000", "2000x2000", "2000x6000", "10000x2000", "10000x5000"


def row(shape, folder):
    n, p = map(int, shape.split("x"))
    rng = np.random.default_rng(0)
    X = genotypes(rng, n, p)
    y = binary(rng, 0.5 * lines(X), X)
    bed = folder / "g.bed"
    to_bed(bed, X, properties={"pheno": 1 + y, "chromosome": ["1"] * p, "sex": [1] * n})
    command = ["plink1.9", "--bfile", folder / "g", "--fast-epistasis", "--out", folder / "g"]
    command += ["--threads", "1", "--memory", "2000"]
    ours, theirs = best_times(
        lambda: ps.interactions(ps.read(bed), y, n_jobs=1),
        lambda: subprocess.run(command, check=True, capture_output=True),
        repeats=3,
        budget=3,
    )
    return f"{n:,}", f"{p:,}", ours, theirs, theirs / ours, 2e9 * ours / (n * p * (p - 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="*", default=SHAPES)
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "All pairs of genotypes, cases against controls, with five main effects",
            ["n", "p", "interactions, s", "PLINK, s", "Ratio", "ns a row and pair"],
            (row(shape, Path(folder)) for shape in parser.parse_args().shapes),
        )


if __name__ == "__main__":
    main()
