"""`pyscreen predict`: a saved model's predictions for the samples of a file."""

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np

import pyscreen as ps
from pyscreen._options import choice
from pyscreen.cli.job import files_read, reading_options
from pyscreen.files.output import check_outputs, write_rows, write_table


class _Lines(csv.excel):
    lineterminator = "\n"  # standard output translates it where it has to


def run(command: str, model: Path, file: Path, output: Path | None, **options: Any) -> None:
    reading = reading_options(options)
    if output is not None and output.suffix:
        choice("the suffix of --output", output.suffix.lower(), (".csv", ".tsv"))
    check_outputs(filter(None, [output]), files_read([model, file], reading))
    fit = _load(model)
    table = ps.read(file, **_as_in_fit(reading, fit))
    columns: dict[str, Any] = {"row": np.arange(1, table.features().n_rows + 1)}
    if table.samples is not None:
        columns = {"sample": list(map(str, table.samples))}
    for kind in [options.pop("type")] if "type" in options else _usual_types(fit):
        columns |= _named(fit.predict(table, type=kind, **options), kind, fit, options.get("times"))
    if output is None:
        write_rows(sys.stdout, _Lines, columns, {})
    else:
        write_table(output, columns, {})


def _as_in_fit(reading: dict[str, Any], fit: Any) -> dict[str, Any]:
    """What the fit's own command said that its cells meant, unless this one says otherwise."""
    earlier = fit.settings.get("data", {})
    used = {*fit.selected_names, *(entry["name"] for entry in fit.layout["given"])}
    nominal = [name for name in earlier.get("nominal", ()) if name in used]
    kept = {name: earlier[name] for name in ("missing", "layer") if name in earlier}
    return kept | {"nominal": nominal} | reading


def _usual_types(fit: Any) -> list[str]:
    if fit.calibration is None:
        return ["index"]
    if fit.classes and isinstance(fit.classes[0], str):
        return ["index"] * (fit.coef.ndim == 1) + ["class", "probability"]
    return ["index", "response"]


def _named(values: Any, kind: str, fit: Any, times: Any) -> dict[str, Any]:
    if values.ndim == 1:
        return {kind: values}
    parts = {"survival": times, "interval": ("lower", "upper")}.get(kind, fit.classes)
    return {f"{kind}_{part}": column for part, column in zip(parts, values.T, strict=True)}


def _load(model: Path) -> Any:
    try:
        return ps.SelectResult.from_json(model.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(
            f"{model}: {error}; a model is what `pyscreen select -o MODEL.json` writes"
        ) from error
