import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from pyscreen.data.block import Block
from pyscreen.stats.products import column_products
from pyscreen.stats.projection import ConditionalScore, Projection

pytestmark = pytest.mark.kernel
TYPES = ["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def block_of(values):
    return Block(values, np.arange(values.shape[1]))


def layouts(X):
    n, p = X.shape
    wide = np.zeros((2 * n, 3 * p), X.dtype)
    wide[::2, ::3] = X
    yield block_of(np.ascontiguousarray(X))
    yield block_of(np.asfortranarray(X))
    yield block_of(wide[::2, ::3])
    yield block_of(X[::-1, ::-1].copy()[::-1, ::-1])
    yield Block(wide, np.arange(p), np.arange(0, 2 * n, 2), np.arange(0, 3 * p, 3))
    yield block_of(sparse.csc_array(X))


def assert_follows_definition(records, X, weights):
    for record, column in zip(records, X.T.astype(float), strict=True):
        seen = ~np.isnan(column)
        x = column[seen]
        assert record["observed"] == len(x)
        assert_allclose(record["gaps"], weights[~seen].sum(axis=0), atol=1e-10)
        if len(set(x)) < 2:
            assert record["spread"] == 0
            assert not record["products"].any()
            continue
        z = (x - x.mean()) / x.std()
        found = [record[name] for name in ("mean", "spread", "skewness", "kurtosis")]
        assert_allclose(found, [x.mean(), x.std(ddof=1), np.mean(z**3), np.mean(z**4)], atol=1e-9)
        expected = (x - x.mean()) / x.std(ddof=1) @ weights[seen]
        assert_allclose(record["products"], expected, atol=1e-9)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("n", "p", "k"), [(4, 1, 1), (16, 8, 0), (37, 19, 6), (130, 9, 2)])
def test_every_type_and_layout_follows_the_definition(rng, dtype, n, p, k):
    X = (rng.exponential(9, (n, p)) * (rng.random((n, p)) < 0.7)).astype(dtype)
    if dtype[0] == "f":
        X[rng.random((n, p)) < np.linspace(0, 1, p) ** 3] = np.nan
    weights = rng.normal(1, 1, (n, k))
    for block in layouts(X):
        assert_follows_definition(column_products(block, weights), X, weights)


@pytest.mark.parametrize(("dtype", "scale"), [*((t, 1) for t in TYPES), ("f8", 2.0**900)])
def test_bounds_give_the_products_of_the_clipped_columns(rng, dtype, scale):
    X = (rng.exponential(9, (37, 19)) * (rng.random((37, 19)) < 0.7)).astype(dtype)
    if dtype[0] == "f":
        X[rng.random(X.shape) < 0.1], X[0, ::3] = np.nan, 1e30
    bounds = np.column_stack([rng.uniform(-3, 4, 19), rng.uniform(8, 30, 19)])
    bounds[1::3] = -np.inf, np.inf
    weights = rng.normal(1, 1, (37, 2))
    for block in layouts(X * scale if scale > 1 else X):
        records = column_products(block, weights, bounds=scale * bounds)
        records["mean"] /= scale
        records["spread"] /= scale
        assert_follows_definition(records, X.astype(float).clip(*bounds.T), weights)


def test_equal_columns_have_equal_bits_in_any_place_and_dense_layout(rng):
    X = rng.normal(3, 1, (53, 5003))
    X[rng.random(X.shape) < 0.01] = np.nan
    X[:, 1::2] = X[:, :1] * (-1) ** np.arange(2501)
    weights = rng.normal(size=(53, 5))
    alone = np.abs(column_products(block_of(X[:, :1]), weights)["products"])
    for block in list(layouts(X))[:-1]:
        assert (np.abs(column_products(block, weights)["products"][1::2]) == alone).all()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda x: (x / 8 + 1e6).astype(np.float32),
        lambda x: x * 1e300,
        lambda x: (x - 4) * 4e307,
        lambda x: x * 1e-300,
        lambda x: x * 5e-324,
        lambda x: 1 + x * 2.0**-52,
        lambda x: x + 2**62,
        lambda x: x.astype(np.uint64) + np.uint64(2**64 - 10),
        lambda x: (x - 4) * (2**61 - 1),
    ],
)
def test_location_and_scale_change_nothing(rng, disguise):
    X, weights = rng.integers(0, 9, (40, 11)), rng.normal(size=(40, 2))
    expected = column_products(block_of(X), weights)["products"]
    for block in layouts(disguise(X)):
        assert_allclose(column_products(block, weights)["products"], expected, atol=1e-10)


def test_constant_and_infinite_columns(rng):
    X = np.tile([0.1, 1e300, np.inf, 1.0, 1.0, 1e-300], (20, 1))
    X[0, 3], X[7, 4], X[5, 5] = -np.inf, np.inf, 3e-300
    for block in layouts(X):
        records = column_products(block, rng.normal(size=(20, 1)))
        assert_allclose(records["spread"], [0, 0, np.nan, np.nan, np.nan, 2e-300 / 20**0.5])
        assert_array_equal(records["products"][:5, 0], [0, 0, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("m", [0, 3])
def test_conditional_score_is_the_scaled_partial_correlation(rng, m):
    n = 50
    covariates, weights = rng.normal(size=(n, m)), rng.normal(size=(n, 2))
    X = rng.normal(size=(n, 6)) + covariates.sum(axis=1, keepdims=True)
    X[:, 0] = 2 + covariates.sum(axis=1)
    design = np.column_stack([np.ones(n), covariates])
    both = np.hstack([X[:, 1:], weights])
    residuals = both - design @ np.linalg.lstsq(design, both, rcond=None)[0]
    expected = np.corrcoef(residuals.T)[:5, 5:] * np.sqrt(n - 1 - m)
    scores = ConditionalScore(
        Projection.linear(np.hstack([covariates, covariates * 1e200])), weights
    )(block_of(X))
    assert_allclose(scores[1:], expected, atol=1e-10)
    assert not scores[0].any()
