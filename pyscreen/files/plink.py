"""PLINK's files, in which a sample is a family and a member of it, and −9 is missing."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pyscreen._types import Array
from pyscreen.data.column import Categorical, Column, as_column, listing, with_gaps
from pyscreen.data.features import as_index
from pyscreen.data.sources.stored import StoredFeatures
from pyscreen.data.table import Table
from pyscreen.files.grid import Grid
from pyscreen.files.notation import Notation
from pyscreen.files.request import Request, library
from pyscreen.files.sample_rows import Identifiers, require_id, samples_in_rows

TEXT_SUFFIXES = (".raw", ".pheno", ".phe", ".phen", ".cov", ".covar", ".psam", ".eigenvec")

_PEDIGREE = ("FID", "IID", "SID", "PAT", "MAT")
_ALLELES = re.compile(r".*_([ACGTDIN0-4]+)(?:\(/([ACGTDIN0-4]+)\))?")  # ends a name in a .raw


class _Genotypes:
    """A .bed file, indexed like a matrix of allele counts."""

    dtype = np.dtype(np.float32)  # at most; complete columns stay as bytes

    def __init__(self, bed: Any) -> None:
        self.bed, self.shape = bed, bed.shape

    def __getitem__(self, index: Any) -> Array:
        counts = self.bed.read(index, dtype="int8", num_threads=1)
        return with_gaps(counts, counts < 0) if counts.min() < 0 else counts


def read_bed(request: Request) -> Table:
    request.refuse_features_in_rows()
    fam, bim = (_fields(request.path.with_suffix(s), n) for s, n in ((".fam", 6), (".bim", 5)))
    bed = library("bed_reader", "bed-reader").open_bed(
        request.path, iid_count=len(fam), sid_count=len(bim)
    )
    if request.path.stat().st_size != 3 + len(bim) * -(-len(fam) // 4):
        raise ValueError(
            f"its size does not fit the {len(fam):,} samples of its .fam and the {len(bim):,} "
            "markers of its .bim; the three must be written together"
        )
    # As to PLINK, what is not a number is missing.
    numbers = [
        float(x) if re.fullmatch(r"[-+]?\d*\.?\d+\.?(?i:e[-+]?\d+)?", x) else None
        for x in fam[:, 5]
    ]
    codes = [{"1": 0, "2": 1, "M": 0, "F": 1}.get(x.upper(), -1) for x in fam[:, 4]]
    phenotypes, notes = as_phenotypes({"phenotype": as_column(np.array(numbers, float), "")})
    if phenotypes["phenotype"].missing is not None and phenotypes["phenotype"].missing.all():
        notes = []  # the usual filler
    identifiers = {"FID": Identifiers(fam[:, 0]), "IID": Identifiers(fam[:, 1])}
    require_id(request, list(identifiers))
    base_pairs = bim[:, -3].astype(float).astype(np.int64)
    return Table(
        StoredFeatures(_Genotypes(bed), (len(fam), 1), packed=True),
        bim[:, 1].tolist(),
        samples=_labels(identifiers, request),
        annotations={
            **phenotypes,
            "sex": Categorical(codes, ("male", "female")),
            "family": fam[:, 0].astype(str),
            **identifiers,
        },
        descriptions={"allele": bim[:, -2], "other_allele": bim[:, -1]},
        exclude=np.flatnonzero(base_pairs < 0).tolist(),  # PLINK's mark for a marker to ignore
        chromosomes=bim[:, 0],
        base_pairs=base_pairs,
        notes=notes,
    )


def _fields(path: Path, count: int) -> Array:
    with path.open(encoding="utf-8-sig") as lines, warnings.catch_warnings(action="ignore"):
        fields = np.loadtxt(lines, dtype=object, comments=None, ndmin=2)
    if fields.shape[1] < count:
        raise ValueError(f"{path.name} needs a line of six fields for each entry")
    return fields


def _labels(identifiers: dict[str, Any], request: Request) -> list[str]:
    """The shortest labels that tell the samples apart."""
    if request.id is not None:
        return list(identifiers[request.id])
    for name in ("IID", "FID"):
        if name in identifiers and len(set(identifiers[name])) == len(identifiers[name]):
            return list(identifiers[name])
    parts = [identifiers[name] for name in ("FID", "IID") if name in identifiers]
    return ["_".join(map(str, pair)) for pair in zip(*parts, strict=True)]


def standard_names(header: list[str]) -> list[str] | None:
    """The header with FID and IID spelled so, if it is PLINK's."""
    first = [name.lstrip("#").upper() for name in header[:2]]
    if first == ["FID", "IID"]:
        return first + header[2:]
    return ["IID", *header[1:]] if header[0] in ("IID", "#IID") else None


def from_grid(grid: Grid, request: Request) -> Table:
    """A file of phenotypes, or of genotypes as `--recode A` writes them."""
    header = grid.header
    request = replace(request, id=request.id and request.id.lstrip("#"))
    table = samples_in_rows(grid, request, _PEDIGREE)
    table = replace(table, samples=_labels(dict(table.annotations), request))
    if request.annotates:  # whose codes are read as they are joined
        return table
    features, names = table.features(), list(table.names or ())
    if "PAT" not in header or not (aside := [x for x in names[:2] if x in ("SEX", "PHENOTYPE")]):
        gaps = table.values == -9
        table.values[gaps] = np.nan
        coded = [names[k] for k in np.flatnonzero(gaps.any(axis=0))]
        return replace(table, notes=[*table.notes, *_notes(coded, [])])
    phenotypes, notes = as_phenotypes({name: features.column(k) for k, name in enumerate(aside)})
    kept = np.arange(len(aside), len(names))
    alleles = [(m.groups("") if (m := _ALLELES.fullmatch(names[k])) else ("", "")) for k in kept]
    descriptions = dict(zip(("allele", "other_allele"), zip(*alleles, strict=True), strict=False))
    return replace(
        table,
        values=table.values[:, as_index(kept) if len(kept) else kept],
        names=names[len(aside) :],
        classes={k - len(aside): v for k, v in table.classes.items() if k >= len(aside)},
        annotations={**table.annotations, **phenotypes},
        descriptions={k: v for k, v in descriptions.items() if k == "allele" or any(v)},
        notes=[*table.notes, *notes],
    )


def as_phenotypes(columns: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """`columns` with PLINK's codes for a missing value read, and notes that say so."""
    read, coded, binary = dict(columns), [], []
    for name, column in columns.items():
        if not isinstance(column, Column):
            continue
        numbers = column.numbers()
        if column.levels is not None:  # the codes hold in a column that is read as classes, too
            numbers = Notation().read_all(["-9" if x == "NONE" else x for x in column.text()])[0]
        column = column.without(numbers == -9)
        coded += [name] if (numbers == -9).any() else []
        present = numbers if column.missing is None else numbers[~column.missing]
        if set(np.unique(present).tolist()) == {0, 1, 2}:
            if name.lower() == "sex":
                column = column.without(numbers == 0)
            else:  # among controls (1) and cases (2); but a covariate may count from 0
                column = replace(column, no_response=numbers == 0)
                binary.append(name)
        read[name] = column
    return read, _notes(coded, binary)


def _notes(coded: list[str], binary: list[str]) -> list[str]:
    notes = [f"As in PLINK, -9 is missing in {listing(coded)}."] if coded else []
    if binary:
        notes.append(f"As in PLINK, 0 among 1 and 2 is missing in a response: {listing(binary)}.")
    return notes
