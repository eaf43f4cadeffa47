"""`pyscreen screen` and `pyscreen select`: read, run, print and write."""

import inspect
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyscreen as ps
from pyscreen._options import choice, whole_number
from pyscreen.files.output import check_outputs, replacing, write_json, write_table


def run(
    command: str,
    file: Path,
    target: str,
    event: str | None,
    given: list[str] | None,
    output: Path | None,
    plot: Path | None,
    plot_kind: str | None,
    progress: bool | None,
    top: int | None = None,
    **options: Any,
) -> None:
    reading = {
        key: options.pop(key) for key in inspect.signature(ps.read).parameters & options.keys()
    }
    inputs = [file, *([Path(reading["annotations"])] if "annotations" in reading else [])]
    _check_files(inputs, output, plot)
    shown = {} if top is None else {"top": whole_number("--top", top)}
    if options.get("response") == "classes":
        reading["nominal"] = [*reading.get("nominal", ()), target]

    table = ps.read(file, **reading)
    y = target if event is None else ps.Survival(target, event)
    progress = sys.stderr.isatty() if progress is None else progress
    result = getattr(ps, command)(table, y, given=given, progress=progress, **options)

    if output is not None:
        data = {"file": str(file), "target": target, "event": event, "given": given}
        data |= dict(sorted(reading.items()))
        if output.suffix.lower() == ".json":
            write_json(output, result, {"data": data})
        else:
            settings = {"method": result.method, **options, **result.settings, "data": data}
            about = {"version": result.version, "seed": settings["seed"], "settings": settings}
            write_table(output, result.table(), about)
    print(result.summary(**shown))
    if plot is not None:
        with replacing(plot) as draft:
            ps.plots.save(result, draft, plot_kind, X=table, y=y)


def _check_files(inputs: list[Path], output: Path | None, plot: Path | None) -> None:
    companions = [
        path.with_suffix(suffix)
        for path in inputs
        if path.suffix.lower() == ".bed"
        for suffix in (".bim", ".fam")
    ]
    check_outputs([path for path in (output, plot) if path is not None], inputs + companions)
    if output is not None and output.suffix:
        choice("the suffix of --output", output.suffix.lower(), (".csv", ".tsv", ".json"))
    if plot is not None:
        choice("the suffix of --plot", plot.suffix.lower(), (".png", ".pdf", ".svg"))
        if find_spec("matplotlib") is None:
            raise ImportError("--plot needs the package matplotlib: run `pip install matplotlib`")
