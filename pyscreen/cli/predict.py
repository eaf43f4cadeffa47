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
    table = ps.read(file, **reading)
    samples: dict[str, Any] = {"row": np.arange(1, np.shape(table.values)[0] + 1)}
    if table.samples is not None:
        samples = {"sample": list(map(str, table.samples))}
    columns = samples | _named(fit.predict(table, **options), fit, options)
    if output is None:
        write_rows(sys.stdout, _Lines, columns, {})
    else:
        write_table(output, columns, {})


def _named(values: Any, fit: Any, options: dict[str, Any]) -> dict[str, Any]:
    kind = options.get("type", "index")
    if values.ndim == 1:
        return {kind: values}
    parts = {"survival": options.get("times"), "interval": ("lower", "upper")}.get(
        kind, fit.classes
    )
    return {f"{kind}_{part}": column for part, column in zip(parts, values.T, strict=True)}


def _load(model: Path) -> Any:
    try:
        return ps.SelectResult.from_json(model.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(
            f"{model}: {error}; a model is what `pyscreen select -o MODEL.json` writes"
        ) from error
