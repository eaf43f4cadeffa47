"""ξ and ω̂ against the papers' formulas as plain loops, SciPy and XICOR."""

from fractions import Fraction
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.data.block import Block
from pyscreen.data.response import Response
from pyscreen.measures.chatterjee import CrSis, Xi
from tests.test_ordering import awkward_matrix

pytestmark = pytest.mark.kernel

Y = [3, 1, 4, 1, 5, 9, 2]


def paper_terms(y_by_x):
    """n, S, D and r_n - r_1 for y as ordered by x."""
    n = len(y_by_x)
    r = [sum(int(other <= value) for other in y_by_x) for value in y_by_x]
    at_least = [sum(int(other >= value) for other in y_by_x) for value in y_by_x]
    S = sum(abs(r[i + 1] - r[i]) for i in range(n - 1))
    return n, S, sum(count * (n - count) for count in at_least), r[-1] - r[0]


def plain_xi(y_by_x):
    n, S, D, _ = paper_terms(y_by_x)
    return 1 - Fraction(n * S, 2 * D)


def plain_omega(y_by_x):
    n, S, D, end = paper_terms(y_by_x)
    return Fraction(D, n**3) - Fraction(S - end, 2 * n * n)


def orders_within_ties(x):
    blocks = [np.flatnonzero(x == level) for level in np.unique(x)]
    return [np.concatenate(order) for order in product(*map(permutations, blocks))]


def neighbour_chances(x):
    blocks = [np.flatnonzero(x == level) for level in np.unique(x)]
    chances = np.zeros((len(x), len(x)))
    for block in blocks:
        chances[np.ix_(block, block)] = 1 / len(block)
    for block, following in pairwise(blocks):
        chances[np.ix_(block, following)] = 1 / (len(block) * len(following))
    return chances


def averaged_xi(x, y):
    x, y = x[x == x], y[x == x]
    if len(np.unique(x)) < 2 or len(np.unique(y)) < 2 or len(x) < 3:
        return 0
    r, at_least = (y[None] <= y[:, None]).sum(1), (y[None] >= y[:, None]).sum(1)
    S = (neighbour_chances(x) * abs(r[:, None] - r)).sum()
    return 1 - len(x) * S / (2 * (at_least * (len(x) - at_least)).sum())


def records(X, y, measure=Xi, seed=0):
    scorer = measure(Response("ordered", np.asarray(y)), None, seed)
    return scorer.score(Block(X, np.arange(X.shape[1])))


def test_known_values():
    X = np.array([[0.5, 0.1, 0.9, 0.3, 0.7, 0.8, 0.2], [0, 0, 1, 0, 2, 2, 1], [7] * 7]).T
    np.testing.assert_allclose(ps.xi(X, Y), [37 / 100, 187 / 600, 0], rtol=1e-14)
    np.testing.assert_allclose(ps.screen(X, Y, "cr-sis").scores[::2], [29 / 343, 0], rtol=1e-14)


@pytest.mark.parametrize("levels", [2, 5, 10**9])
@pytest.mark.parametrize("n", [4, 7, 33, 130])
def test_tie_free_sums_are_exact(rng, n, levels):
    X, y = rng.normal(size=(n, 4)), np.append(rng.integers(levels, size=n - 2), [0, 1])
    xi, omega = ps.xi(X, y), ps.screen(X, y, "cr-sis").scores
    for j in range(4):
        y_by_x = y[np.argsort(X[:, j])]
        _, S, D, _ = paper_terms(y_by_x)
        assert (1 - xi[j]) * 2 * D / n == pytest.approx(S, abs=1e-8)
        assert omega[j] == pytest.approx(float(plain_omega(y_by_x)), abs=1e-15)


def test_ties_are_averaged_over_every_order(rng):
    for _ in range(15):
        x, y = rng.integers(4, size=7), rng.permutation(Y)
        expected = np.mean([float(plain_xi(y[order])) for order in orders_within_ties(x)])
        assert ps.xi(x, y) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("levels", [2, 6, 10**9])
@pytest.mark.parametrize("n", [5, 40, 300])
def test_awkward_columns(rng, n, levels, store):
    X, y = awkward_matrix(rng, n), np.append(rng.integers(levels, size=n - 2), [0, 1])
    scores = records(store(X), y)
    np.testing.assert_allclose(scores["score"], [averaged_xi(x, y) for x in X.T], atol=1e-12)
    np.testing.assert_array_equal(scores["observed"], (X == X).sum(axis=0))
    shuffle = rng.permutation(n)
    for other in records(-X, y), records(X[shuffle], y[shuffle]):
        for field in "score", "strength", "log_p":
            np.testing.assert_array_equal(other[field], scores[field])


@pytest.mark.parametrize("y", [[1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 1, 1], [0, 1, 1, 2, 3, 3]])
@pytest.mark.parametrize("x", [[1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 1, 1], [0, 1, 1, 1, 2, 5]])
def test_strength_is_standardised_over_all_permutations(x, y):
    X = np.array(list(permutations(x)), dtype=float).T
    for measure in [Xi, CrSis] if len(set(x)) == 6 else [Xi]:
        z = records(X, y, measure)["strength"]
        assert (z.mean(), z.var()) == pytest.approx((0, 1), abs=1e-10)


@pytest.mark.parametrize("y", [np.arange(8), np.array([0, 0, 1, 1, 1, 2, 3, 5])])
def test_tail_uses_the_exact_skewness(y):
    X = np.array(sorted(set(permutations([0, 0, 0, 0, 1, 1, 1, 2]))), dtype=float).T
    scores = records(X, y)
    top = scores[scores["strength"].argmax()]
    gamma_tail = stats.pearson3(stats.skew(scores["strength"])).sf(top["strength"])
    assert np.exp(top["log_p"]) >= 0.95 * gamma_tail


def test_ties_are_broken_uniformly_and_by_the_seed():
    x, y = np.array([0, 0, 1, 0, 2, 2, 1]), np.array(Y)
    X = np.tile(x[:, None], 6000)
    scores = records(X, y, CrSis)["score"]
    possible = np.round([float(plain_omega(y[order])) for order in orders_within_ties(x)], 12)
    values, counts = np.unique(scores.round(12), return_counts=True)
    expected_values, weights = np.unique(possible, return_counts=True)
    np.testing.assert_array_equal(values, expected_values)
    assert stats.chisquare(counts, weights * 6000 / weights.sum()).pvalue > 1e-3
    np.testing.assert_array_equal(records(sparse.csc_array(X), y, CrSis)["score"], scores)
    assert (records(X, y, CrSis, seed=1)["score"] != scores).any()


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_permuted_equals_scoring_a_shuffled_x(rng, store):
    X, y = awkward_matrix(rng, 60), rng.integers(20, size=60)
    measure = Xi(Response("ordered", y), None, 0)
    moves = np.array([rng.permutation(60) for _ in range(3)])
    null = measure.permuted(Block(store(X), np.arange(X.shape[1])), moves, X.shape[1])
    rows = measure.response.ranking.rows
    for move, strengths in zip(moves, null.T, strict=True):
        np.testing.assert_allclose(
            strengths, records(X[rows], y[rows][move])["strength"], atol=1e-9
        )


@pytest.mark.parametrize("n", [50, 2000, 70_000])
@pytest.mark.parametrize("decimals", [0, 15])
def test_equals_scipy(rng, n, decimals):
    X = rng.normal(size=(n, 3))
    y = (X[:, 0] ** 2 + rng.normal(size=n)).round(decimals)
    ours, theirs = ps.xi(X, y, test="asymptotic"), stats.chatterjeexi(X, y[:, None], axis=0)
    np.testing.assert_allclose(ours.statistic, theirs.statistic, atol=1e-12)
    np.testing.assert_allclose(ours.pvalue, theirs.pvalue, atol=1e-9)


@pytest.mark.parametrize("n", [2000, 70_000, 5_000_000])
def test_no_overflow(n):
    y = np.arange(n)
    X = np.array([y, y >= n // 2], dtype=np.float32).T
    # In halves, neighbours are (n/2 + 1)/3 apart on average, and the halves are n/2 apart.
    sums = np.array([n - 1, (n - 2) * (n / 2 + 1) / 3 + n / 2])
    np.testing.assert_allclose(ps.xi(X, y), 1 - 3 * sums / (n * n - 1), rtol=1e-10)
    if n < 10**6:
        assert ps.xi(y, X[:, 1]) == pytest.approx(1 - 2 / n, rel=1e-12)


def test_equals_xicor(real_data, r_outputs):
    data, xicor = real_data("riboflavin"), r_outputs["riboflavin"]["xicor_first_200_columns"]
    ours = ps.xi(data["X"][:, :200], data["y"], test="asymptotic")
    for values, name in zip(ours, ["xi", "sd", "pval"], strict=True):
        np.testing.assert_allclose(values, xicor[name], atol=1e-12)


def test_spellman_has_586_cycling_genes(shared):
    table = np.loadtxt(shared / "data" / "Spellman.csv.gz", delimiter=";", skiprows=1)
    tests = np.array([ps.xi(table[:, 0], gene, test="asymptotic") for gene in table[:, 1:].T])
    assert (stats.false_discovery_control(tests[:, 2]) <= 0.05).sum() == 586
    assert tests[:, 0].max() == pytest.approx(0.7157, abs=5e-5)
