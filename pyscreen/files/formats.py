"""Which reader a file needs."""

from collections.abc import Callable
from dataclasses import replace

from pyscreen._messages import InputError
from pyscreen.data.table import Table
from pyscreen.files import expression, matrices, plink, typed
from pyscreen.files.feature_rows import features_in_rows
from pyscreen.files.grid import Grid
from pyscreen.files.request import Request
from pyscreen.files.sample_rows import samples_in_rows
from pyscreen.files.text import read_text


def read_table(request: Request) -> Table:
    """Any suffix that is not known is taken for delimited text."""
    if request.format in _WAYS_IN:
        raise ValueError(
            "it is {}, which pyscreen does not read; {}".format(*_WAYS_IN[request.format])
        )
    reader = _folder if request.path.is_dir() else _READERS.get(request.format, _text)
    if request.layer is not None and reader not in (matrices.read_h5ad, matrices.read_mat):
        raise InputError("only .h5ad and .mat files have layers; leave out {layer}")
    if request.sheet is not None and reader is not _workbook:
        raise InputError("only workbooks have sheets; leave out {sheet}")
    return reader(request)


def _from_grid(grid: Grid, request: Request) -> Table:
    if request.features_in_rows:
        return features_in_rows(grid, request)
    if header := plink.standard_names(grid.header):
        return plink.from_grid(replace(grid, header=header), request)
    return samples_in_rows(grid, request)


def _text(request: Request) -> Table:
    request = replace(
        request,
        features_in_rows=request.features_in_rows or request.format == ".gct",
        is_plink=request.is_plink or request.format in plink.TEXT_SUFFIXES,
    )
    with request.open() as stream:
        for _ in range(request.skip):
            stream.readline()
        first = stream.readline()
        if first.startswith("##fileformat=VCF"):
            raise ValueError("it is {}, which pyscreen does not read; {}".format(*_WAYS_IN[".vcf"]))
        if expression.GCT_START.match(first):
            return expression.read_gct(stream, request)
        if expression.GEO_START.match(first):
            return expression.read_geo(first, stream, request)
        return _from_grid(read_text(stream, request, line=request.skip, first=first), request)


def _workbook(request: Request) -> Table:
    grid, notes = typed.workbook_grid(request)
    table = _from_grid(grid, request)
    return replace(table, notes=[*table.notes, *notes])


def _folder(request: Request) -> Table:
    if len(found := list(request.path.glob("*matrix.mtx*"))) == 1:
        return matrices.read_matrix_market(replace(request, path=found[0]))
    if not typed.parts_of(request.path):
        raise ValueError("it is a folder, but holds neither one 10x matrix nor Parquet parts")
    return typed.read_parquet(request)


_READERS: dict[str, Callable[[Request], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".parquet", ".pq", ".parq"), typed.read_parquet),
    **dict.fromkeys((".arrow", ".feather", ".ipc"), typed.read_feather),
    **dict.fromkeys((".svm", ".libsvm", ".svmlight"), matrices.read_libsvm),
    ".arff": typed.read_arff,
    ".npy": matrices.read_npy,
    ".mat": matrices.read_mat,
    ".mtx": matrices.read_matrix_market,
    ".h5ad": matrices.read_h5ad,
    ".bed": plink.read_bed,
    ".cls": expression.read_cls,
}
_WAYS_IN = {
    suffix: (kind, way)
    for suffixes, kind, way in (
        (".rdata .rda .rds", "R data", "load it in R and use the package pyscreenr, or write.csv"),
        (".zip .tar .tgz .7z .rar", "an archive", "unpack it, and name the file within"),
        (".zst", "compressed with Zstandard", "unpack it with `zstd -d`"),
        (".vcf .bcf .bgz", "a VCF", "make a .bed of it with `plink --vcf FILE --make-bed`"),
        (".pgen .bgen .ped .tped", "a file of genotypes", "make a .bed with `plink2 --make-bed`"),
        (".bim .fam", "a part of a PLINK set", "name the set's .bed"),
        (".h5 .hdf5 .loom .gctx", "HDF5", "save it as .h5ad, or pass its h5py dataset as X"),
        (".npz", "an archive of arrays", "save the matrix as .npy, or pass it as X"),
        (".sav .dta .sas7bdat", "an SPSS, Stata or SAS file", "export it as CSV or Parquet"),
        (".pkl .pickle .json", "a saved object", "export the table as CSV or Parquet"),
    )
    for suffix in suffixes.split()
}
