"""X·w for standardised columns, in one pass and without a copy of X."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pyscreen._kernels.matrices import multiply_rows
from pyscreen._kernels.products import dense_products, sparse_products
from pyscreen._types import Array, Floats, Positions
from pyscreen.data.block import Block

_COPIED_CELLS = 1 << 18
_TALL_COPIED_CELLS = 1 << 22  # the most, to use the whole of each cache line of a row-major X
_FEW_VECTORS = 12  # BLAS is the faster for more


def column_products(
    block: Block,
    weights: Floats,
    k: int | None = None,
    *,
    squares: bool = False,
    bounds: Floats | None = None,
) -> Array:
    """A record for each column: its moments, and its products with `weights` (rows by k).

    `observed` counts the cells that are not NaN, and `mean`, `spread` (the sample standard
    deviation), `skewness` and `kurtosis` (3 for a normal law) describe them. `products` are those
    of the column less its mean over its spread, with 0 for a missing cell. A constant or empty
    column has a spread and products of 0; one that holds ±inf has NaN. `gaps` are the sums of the
    weights over the missing rows. If `k` is given, only the first k weights get a product.
    `squares`, on request, is the product of the squared standardised column with the last of those.
    `bounds` has a lowest and a highest value for each column, within which its cells are held.
    """
    if bounds is not None and block.is_sparse:
        copy = Block(block.values.copy(), block.positions)
        records = column_products(_clipped(copy, bounds), weights, k, squares=squares)
        records["mean"] += np.clip(0, *bounds.T)
        return records
    weights = np.ascontiguousarray(weights, dtype=np.float64)
    totals = np.einsum("ij->j", weights[:, :k])
    records = _one_pass(block, bounds, weights, totals, squares)
    for chosen, part in copied_columns(block, np.flatnonzero(np.isnan(records["spread"]))):
        part = part if bounds is None else _clipped(part, bounds[chosen])
        exponents = rescale(part)
        again = _one_pass(part, None, weights, totals, squares)
        with np.errstate(over="ignore"):
            again["mean"] = np.ldexp(again["mean"], exponents)
            again["spread"] = np.ldexp(again["spread"], exponents)
        records[chosen] = again
    return records


def row_products(few: Floats, many: Floats) -> Floats:
    """few · many', for C-ordered arrays with rows of one length."""
    if len(few) > _FEW_VECTORS:
        return few.dot(many.T)
    products = np.empty((len(few), len(many)))
    multiply_rows(few, many, products)
    return products


def columns_as_rows(block: Block) -> Floats:
    """A dense, C-ordered float64 copy of the block's transpose."""
    if block.is_sparse:
        return block.values.T.toarray(order="C").astype(np.float64, copy=False)
    if block.rows is None and block.columns is not None:
        return np.ascontiguousarray(block.values.T[block.columns], dtype=np.float64)
    return np.array(block.gathered().T, dtype=np.float64, order="C")


def copied_columns(
    block: Block, columns: Positions, *, dense: bool = False
) -> Iterator[tuple[Positions, Block]]:
    """Copies of these columns of the block, a few at a time. Sparse ones stay so unless `dense`."""
    if not len(columns):
        return
    if block.is_sparse and not dense:
        yield columns, picked_columns(block, columns)
        return
    for chosen, part in few_columns(block, columns):
        values = part.values.toarray() if part.is_sparse else part.gathered()
        yield chosen, Block(values, part.positions)


def few_columns(block: Block, columns: Positions) -> Iterator[tuple[Positions, Block]]:
    """These columns of the block, in parts that are small enough to copy."""
    n = block.shape[0]
    width = max(_COPIED_CELLS // n + 1, min(16, _TALL_COPIED_CELLS // n))
    for start in range(0, len(columns), width):
        chosen = columns[start : start + width]
        yield chosen, picked_columns(block, chosen)


def picked_columns(block: Block, columns: Positions) -> Block:
    """These columns of the block, without a copy if it is dense."""
    if block.is_sparse:
        return Block(block.values[:, columns], block.positions[columns])
    picks = columns if block.columns is None else block.columns[columns]
    return Block(block.values, block.positions[columns], block.rows, picks)


def rescale(copy: Block) -> Array:
    """Divide each column of floats by a power of 2 that brings it near 1; return the exponents."""
    values = copy.values
    if copy.is_sparse:
        exponents = np.frexp(np.fmax.reduceat(np.abs(values.data), values.indptr[:-1]))[1]
        np.ldexp(values.data, -np.repeat(exponents, np.diff(values.indptr)), out=values.data)
    else:
        exponents = np.frexp(np.fmax.reduce(np.abs(values), axis=0))[1]
        np.ldexp(values, -exponents, out=values)
    return exponents


def _clipped(copy: Block, bounds: Floats) -> Block:
    """`copy` is overwritten. Sparse columns are shifted, so that their zeros stay zeros."""
    low, high = bounds.T
    values = copy.values.astype(np.float64, copy=False)
    if copy.is_sparse:
        counts = np.diff(values.indptr)
        np.clip(values.data, low.repeat(counts), high.repeat(counts), out=values.data)
        values.data -= np.clip(0, low, high).repeat(counts)
    else:
        np.clip(values, low, high, out=values)
    return Block(values, copy.positions)


@cache
def _record_type(k: int, width: int) -> np.dtype:
    moments = [(name, np.float64) for name in ("mean", "spread", "skewness", "kurtosis", "squares")]
    sums = [("products", np.float64, (k,)), ("gaps", np.float64, (width,))]
    return np.dtype([("observed", np.int64), *moments, *sums])


def _one_pass(
    block: Block, bounds: Floats | None, weights: Floats, totals: Floats, squares: bool
) -> Array:
    n, count = block.shape
    if len(weights) != n:
        raise ValueError(f"weights has {len(weights)} rows, but the block has {n}")
    record = _record_type(len(totals), weights.shape[1])
    out = np.empty((count, record.itemsize // 8))
    values = block.values
    if block.is_sparse:
        rows, starts = values.indices.astype(np.int32, copy=False), values.indptr.astype(np.intp)
        sparse_products(
            np.ascontiguousarray(values.data), rows, starts, weights, totals, squares, out
        )
    else:
        dense_products(values, block.rows, block.columns, bounds, weights, totals, squares, out)
    return out.view(record)[:, 0]
