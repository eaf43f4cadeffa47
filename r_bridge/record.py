"""The outputs of SIS and ncvreg, kept for machines that cannot install them.

`python -m r_bridge.record` runs the real packages and writes sis_record.json afresh.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from r_bridge import paths, peers
from r_bridge.cases import Case
from r_bridge.comparisons import COMPARISONS, Comparison

PATH = Path(__file__).with_name("sis_record.json")
RECORDED: dict[str, Any] = {"SIS": peers.Sis, "ncvreg": paths.Reference}


@cache
def _record() -> dict[str, Any]:
    return json.loads(PATH.read_text("utf-8"))


def version(package: str) -> str:
    return _record()["versions"][package]


def recorded(comparison: Comparison, case: Case) -> Any:
    """What `comparison.theirs(case)` returned when the record was made."""
    entry = _record().get(_key(comparison, case))
    if entry is None or not np.isclose(entry["checksum"], _checksum(case), rtol=1e-9):
        raise LookupError(f"{_key(comparison, case)} is not in the record; make it afresh")
    output = RECORDED[comparison.package]
    return output(*(_unpacked(entry[field]) for field in output._fields))


def _key(comparison: Comparison, case: Case) -> str:
    return f"{comparison.recorded_as}: {case.name}"


def _checksum(case: Case) -> float:
    return float(np.abs(case.y @ case.X).sum())


def _packed(values: Any) -> Any:
    """Coefficients are mostly zero, so only the others are kept."""
    values = np.asarray(values)
    if values.dtype.kind != "f" or values.all():
        return values.tolist()
    at = np.flatnonzero(values)
    return {"shape": values.shape, "at": at.tolist(), "values": values.flat[at].tolist()}


def _unpacked(content: Any) -> Any:
    if not isinstance(content, dict):
        return np.array(content)
    values = np.zeros(content["shape"])
    values.flat[content["at"]] = content["values"]
    return values


def main() -> None:
    record: dict[str, Any] = {"versions": {name: peers.load(name) for name in ("R", *RECORDED)}}
    for comparison in COMPARISONS:
        for case in comparison.cases() if comparison.recorded_as else ():
            output = comparison.theirs(case)._asdict()
            entry = {field: _packed(values) for field, values in output.items()}
            record[_key(comparison, case)] = {"checksum": _checksum(case), **entry}
    lines = (f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in record.items())
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
