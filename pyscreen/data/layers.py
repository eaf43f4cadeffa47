"""One of the matrices of an AnnData, with its annotations."""

from typing import Any

from pyscreen._messages import InputError, InputTypeError
from pyscreen.data.column import is_a, listing
from pyscreen.data.table import Table


def anndata_table(data: Any, layer: str | None) -> Table:
    """The layer of that name, or "raw", or else .X. Nothing is copied."""
    if not is_a(data, "anndata", "AnnData"):
        raise InputTypeError("only an AnnData has layers; leave out {layer}")
    layers = [*filter(None, data.layers), *([] if data.raw is None else ["raw"])]
    if layer is None and ("X" in data.file if data.isbacked else data.X is not None):
        values, about = data.X, data.var
    elif layer is not None and layer in data.layers:
        values, about = data.layers[layer], data.var
    elif layer == "raw" and data.raw is not None:
        values, about = data.raw.X, data.raw.var
    else:
        raise InputError(
            "the AnnData has no matrix {name!r}"
            + ("; set {layer} to one of {layers}" if layers else ""),
            name=layer or "X",
            layers=listing(layers),
        )
    return Table(
        values,
        list(about.index),
        samples=list(data.obs_names),
        annotations={name: column.array for name, column in data.obs.items()},
        descriptions=dict(about.items()),
    )
