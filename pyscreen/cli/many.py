"""`pyscreen associate` and `pyscreen markers`: the jobs with many responses."""

from pathlib import Path
from typing import Any

import pyscreen as ps
from pyscreen.cli.job import Job
from pyscreen.files.output import check_outputs, write_table

_SHARED = ("missing", "separator", "decimal", "encoding")  # options that serve both files


def associate(
    command: str,
    file: Path,
    responses: Path | None,
    targets: list[str] | None,
    responses_in_rows: bool,
    best: Path | None,
    **options: Any,
) -> None:
    if responses is None and responses_in_rows:
        raise ValueError("--responses-in-rows describes a second file; name one after the first")
    if responses is not None and targets:
        raise ValueError("the responses are either a second file or --targets; give one of them")
    job = Job(options, *filter(None, [file, responses]))
    if best is not None:
        check_outputs([best], [*job.inputs, *filter(None, [job.output, job.plot])])
    Y: Any = targets
    if responses is not None:
        shared = {name: job.reading[name] for name in _SHARED if name in job.reading}
        Y = ps.read(responses, features_in_rows=responses_in_rows, **shared)
    for name in job.options.keys() & {"feature_loci", "response_loci"}:
        job.options[name] = ps.read(job.options[name])
    found = ps.associate(job.read(file), Y, **job.options)
    if best is not None:
        write_table(best, found.best_table(), {})
    job.finish(found, {"file": str(file), "responses": str(responses) if responses else targets})


def markers(command: str, file: Path, classes: str, **options: Any) -> None:
    job = Job(options, file)
    job.read_as_classes(classes)
    found = ps.markers(job.read(file), classes, **job.options)
    job.finish(found, {"file": str(file), "classes": classes})
