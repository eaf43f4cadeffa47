"""Draws the manual's figures: `python -m benchmarks.figure`.

An image in a guide is what the block of Python just above it draws.
"""

import io
import re
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import pyscreen as ps

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n!\[[^\n]*\]\((\S+)\))?", re.MULTILINE | re.DOTALL)


def save(figure: Figure, path: Path, dpi: int) -> None:
    figure.savefig(drawn := io.BytesIO(), dpi=dpi)
    small = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    small.save(path, optimize=True)


def front_page() -> Figure:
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
    return figure


def illustrate(guide: Path) -> None:
    blocks, variables = BLOCK.findall(guide.read_text("utf-8")), {}
    while any(image for _, image in blocks):
        source, image = blocks.pop(0)
        exec(source, variables)
        if image:
            save(pyplot.gcf(), guide.with_name(image), dpi=100)
        pyplot.close("all")


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    save(front_page(), DOCS / "figure.png", dpi=130)
    for guide in sorted(DOCS.glob("guides/*.md")):
        illustrate(guide)
