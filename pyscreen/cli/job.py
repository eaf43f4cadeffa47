"""What the analyses share: read, run, print and write."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import pyscreen as ps
from pyscreen._options import choice, whole_number
from pyscreen.cli.commands import function_of
from pyscreen.cli.signatures import optional_parameters
from pyscreen.cli.wording import in_flags
from pyscreen.files.output import check_outputs, replacing, write_json, write_table
from pyscreen.files.read import files_of


def run(command: str, file: Path, target: str, event: str | None, **options: Any) -> None:
    """Run a function of X and one response."""
    job = Job(options, file)
    if options.get("response") == "classes":
        job.read_as_classes(target)
    table = job.read(file)
    y = target if event is None else ps.Survival(target, event)
    result = function_of(command)(table, y, **job.options)
    job.finish(result, {"file": str(file), "target": target, "event": event}, X=table, y=y)


class Job:
    """A command line's options, sorted into those for reading, the function and the output."""

    def __init__(self, options: dict[str, Any], *files: Path) -> None:
        self.options = options = dict(options)
        self.reading = reading_options(options)
        self.output, self.plot = options.pop("output"), options.pop("plot")
        self.plot_kind, top = options.pop("plot_kind"), options.pop("top", None)
        self.shown = {} if top is None else {"top": whole_number("--top", top)}
        if options["progress"] is None:
            options["progress"] = sys.stderr.isatty()
        self.asked = {name: _as_text(value) for name, value in options.items()}
        named = [value for value in options.values() if isinstance(value, Path)]
        self.inputs = files_read([*files, *named], self.reading)
        _check_outputs(self.inputs, self.output, self.plot)
        if isinstance(kinship := options.get("kinship"), Path):
            options["kinship"] = _read_matrix(kinship)

    def read_as_classes(self, column: str) -> None:
        self.reading["nominal"] = [*self.reading.get("nominal", ()), column]

    def read(self, file: Path) -> Any:
        return ps.read(file, **self.reading)

    def finish(self, result: Any, source: dict[str, Any], **data: Any) -> None:
        """Write, print and draw. `source` says where the data came from; plots may need `data`."""
        if self.output is not None:
            source |= {name: self.asked.get(name) for name in ("given", "groups")}
            self._write(result, source | dict(sorted(self.reading.items())))
        report = result.summary(**self.shown)
        heading, notes = (list(map(in_flags, lines)) for lines in (report.heading, report.notes))
        print(replace(report, heading=heading, notes=notes))
        if self.plot is not None:
            with replacing(self.plot) as draft:
                ps.plots.save(result, draft, self.plot_kind, **data)

    def _write(self, result: Any, source: dict[str, Any]) -> None:
        if self.output.suffix.lower() == ".json":
            return write_json(self.output, result, {"data": source})
        asked = {name: value for name, value in self.asked.items() if name != "progress"}
        method = {"method": result.method} if hasattr(result, "method") else {}
        settings = {**method, **asked, **result.settings, "data": source}
        about = {"version": result.version, "seed": settings.get("seed"), "settings": settings}
        write_table(self.output, result.table(), about)


def reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Take those of `read` out of `options`."""
    return {name: options.pop(name) for name in optional_parameters(ps.read) if name in options}


def files_read(paths: list[Path], reading: dict[str, Any]) -> list[Path]:
    paths = [*paths, *map(Path, reading.get("annotations", ()))]
    return [file for path in paths for file in (path, *files_of(path))]


def _check_outputs(inputs: list[Path], output: Path | None, plot: Path | None) -> None:
    check_outputs([path for path in (output, plot) if path is not None], inputs)
    if output is not None and output.suffix:
        choice("the suffix of --output", output.suffix.lower(), (".csv", ".tsv", ".json"))
    if plot is not None:
        choice("the suffix of --plot", plot.suffix.lower(), (".png", ".pdf", ".svg"))
        if find_spec("matplotlib") is None:
            raise ImportError("--plot needs the package matplotlib: run `pip install matplotlib`")


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _read_matrix(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path)
        return np.loadtxt(path, delimiter="," if ".csv" in path.suffixes else None, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{path}: it must hold a matrix of numbers alone ({error})") from error
