"""Draws docs/figure.png, the README's figure: `python -m benchmarks.figure`."""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import pyscreen as ps

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (600, 20_000))
    line, curve, wave = X[:, [2500, 9000, 16_000]].T
    y = 0.7 * line + 0.8 * curve**2 + 1.6 * np.sin(6 * wave) + 0.2 * rng.normal(size=600)
    result = ps.screen(X, y, fdr=0.05)

    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplot_mosaic("AAA;BCD")
    result.plot("manhattan", ax=axes.pop("A"))
    panels = result.plot("features", ax=list(axes.values()), X=X, y=y)
    for ax, pattern in zip(panels, result.patterns[result.selected], strict=False):
        ax.set_xlabel(f"{ax.get_xlabel()}: {pattern}")
    figure.savefig(drawn := io.BytesIO(), dpi=130)
    small = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).resolve().parents[1] / "docs" / "figure.png", optimize=True)
