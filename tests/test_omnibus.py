import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.data.block import Block
from pyscreen.data.problem import as_problem
from pyscreen.measures.omnibus import Omnibus, Spearman

pytestmark = pytest.mark.kernel

RESPONSES = ["continuous", "count", "binary", "classes", "censored"]
TIERS = [(1, 1), (2, 2), (4, 3)]


def make_response(kind, rng, n):
    z = rng.normal(size=n)
    if kind == "censored":
        return ps.Survival(np.round(np.exp(z), 1), rng.random(n) < 0.7)
    return {
        "continuous": z,
        "count": rng.poisson(np.exp(z)),
        "binary": z > 0.5,
        "classes": np.array(list("abcd"))[rng.permutation(n) % 4],
    }[kind]


def rows_of(y, rows):
    return ps.Survival(y.time[rows], y.event[rows]) if isinstance(y, ps.Survival) else y[rows]


def mixed_columns(rng, n, each=6):
    normal = rng.normal(size=(n, each))
    rare = rng.random((n, each)) < 0.1
    parts = [
        rng.normal(size=(n, each)),
        normal.round(1),
        normal.round(2),
        rng.binomial(2, 0.3, (n, each)),
    ]
    return np.hstack([*parts, rare * normal, rare * rng.poisson(2, (n, each)), rare])


def measured(X, y, nominal=None, measure=Omnibus):
    block = Block(X, np.arange(X.shape[1]), nominal=nominal)
    return measure(as_problem(X, y).response, None, 0), block


def records(X, y, nominal=None):
    measure, block = measured(X, y, nominal)
    return measure.score(block)


def basis(values, degree, nominal=False):
    """Orthonormal centred columns: polynomials in the midranks, or class contrasts."""
    distinct = np.unique(values)
    if nominal:
        columns = values[:, None] == distinct[:-1]
    else:
        ranks = stats.rankdata(values) / len(values) - 0.5
        columns = ranks[:, None] ** np.arange(1, min(degree, len(distinct) - 1) + 1)
    return np.linalg.qr(columns - columns.mean(axis=0))[0]


@pytest.mark.parametrize("n", [4, 5, 6, 7])
@pytest.mark.parametrize("x_nominal", [False, True])
@pytest.mark.parametrize("y_nominal", [False, True])
def test_terms_have_the_moments_of_all_permutations(rng, n, x_nominal, y_nominal):
    orders = np.array(list(itertools.permutations(range(n))))
    compared = 0
    for _ in range(80):
        x, y = (np.append([0, 1, 2], rng.integers(0, rng.integers(3, 7), n - 3)) for _ in "xy")
        if y_nominal and len(set(y)) == n:
            continue
        y_given = y.astype(str) if y_nominal else y
        terms = records(x[:, None], y_given, np.array([x_nominal]))["terms"][0]
        floor = np.log(2 * (y[orders] == y).all(axis=1).mean())
        for term, (x_degree, y_degree) in zip(terms, TIERS, strict=False):
            f, g = basis(x, x_degree, x_nominal), basis(y, y_degree, y_nominal)
            if not np.isnan(term) and f.shape[1] * g.shape[1] > 1:
                null = ((f.T @ g[orders]) ** 2).sum(axis=(1, 2))
                if term == 0 or null.std() < 1e-6:  # no tail was worked out, as the sum is ordinary
                    gate = np.sqrt(2 * f.shape[1] * g.shape[1]) + 1e-9  # a sum may lie just on it
                    assert (null[0] - null.mean()) * (n - 1) < gate
                    compared += 1
                    continue
                law = stats.pearson3(max(stats.skew(null), 0), null.mean(), null.std())
                expected = law.logsf(null[0])
                # The kernel's gamma tail is a saddlepoint approximation, close for mild skewness.
                slack = 0.02 * law.args[0] ** 2 + 1e-5
                if expected < max(-3.8, 0.7 * floor):  # the far tail's corrections only raise it
                    assert term >= expected - slack
                else:
                    assert term == pytest.approx(expected, abs=slack)
                compared += 1
    assert compared >= 20


@pytest.mark.parametrize("x_nominal", [False, True])
@pytest.mark.parametrize("kind", ["continuous", "count", "classes"])
def test_terms_tend_to_chi_square(rng, kind, x_nominal):
    n = 6000
    X = rng.integers(0, 6, (n, 60)) if x_nominal else mixed_columns(rng, n, 20)[:, :60]
    y = make_response(kind, rng, n)
    found = records(X, y, np.full(60, x_nominal))["terms"]
    for tier, (x_degree, y_degree) in enumerate(TIERS):
        g = basis(y, y_degree, kind == "classes")
        for column in np.flatnonzero(found[:, tier] < 0):
            r = basis(X[:, column], x_degree, x_nominal).T @ g
            expected = stats.chi2.logsf((n - 1) * (r**2).sum(), r.size)
            assert found[column, tier] == pytest.approx(expected, rel=0.08, abs=0.01)
    assert (found[:, 0] < 0).any()


@pytest.mark.parametrize("kind", ["continuous", "count", "binary"])
def test_spearman_is_scipys(rng, kind):
    X, y = mixed_columns(rng, 83), make_response(kind, rng, 83)
    expected = np.array([stats.spearmanr(x, y)[0] for x in X.T])
    result = ps.screen(X, y, "spearman")
    np.testing.assert_allclose(result.scores, np.abs(expected), atol=1e-13)
    signs = np.array(result.pattern_labels)[result.pattern_codes] == "increasing"
    assert (signs == (expected > 0))[np.abs(expected) > 1e-9].all()


def test_the_auc_is_mann_and_whitneys(rng):
    X, y = mixed_columns(rng, 83), make_response("binary", rng, 83)
    expected = stats.mannwhitneyu(X[y], X[~y]).statistic / (y.sum() * (~y).sum())
    np.testing.assert_allclose(records(X, y)["auc"], expected, atol=1e-12)


def test_censored_spearman_is_a_weighted_log_rank_test(rng):
    X, y = mixed_columns(rng, 90), make_response("censored", rng, 90)
    residuals, exposure, surviving = np.zeros(90), np.zeros(90), 1
    for time in np.unique(y.time):
        at_risk, ends = y.time >= time, y.event & (y.time == time)
        hazard = ends.sum() / at_risk.sum()
        residuals += surviving * (ends - at_risk * hazard)
        exposure += surviving**2 * (2 * at_risk * hazard + ends) / 3
        surviving *= 1 - hazard
    X[:, 0] = y.time > np.quantile(y.time, 0.8)  # followed for longer than the rest
    ranks, result = stats.rankdata(X, axis=0).T, ps.screen(X, y, "spearman")
    r = np.abs(np.corrcoef(residuals, ranks)[0, 1:])
    np.testing.assert_allclose(result.scores, r, atol=1e-12)
    spread = np.array([np.cov(x, aweights=exposure, ddof=0) / x.var() for x in ranks])
    robust = stats.chi2.logsf(-87.5 * np.log1p(-(r**2) / np.maximum(spread, 0.25)), 1)
    assert (result.log_pvalues >= robust - 1e-7).all()
    assert result.log_pvalues[0] == pytest.approx(robust[0])


@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize("kind", RESPONSES)
class TestEveryKindOfColumn:
    def test_sparse_equals_dense(self, rng, kind, nominal):
        X, y = mixed_columns(rng, 101), make_response(kind, rng, 101)
        flags = np.full(X.shape[1], nominal)
        dense, packed = records(X, y, flags), records(sparse.csc_array(X), y, flags)
        np.testing.assert_allclose(packed["log_p"], dense["log_p"], rtol=1e-7, atol=1e-9)

    def test_missing_cells_are_left_out(self, rng, kind, nominal):
        X, y = mixed_columns(rng, 70, 3), make_response(kind, rng, 70)
        X[rng.random(X.shape) < 0.1] = np.nan
        found = records(X, y, np.full(X.shape[1], nominal))
        for x, record in zip(X.T, found, strict=True):
            seen = ~np.isnan(x)
            alone = records(x[seen, None], rows_of(y, seen), np.array([nominal]))[0]
            assert record["observed"] == seen.sum()
            assert record["log_p"] == pytest.approx(alone["log_p"], rel=1e-9, abs=1e-12)

    def test_row_order_does_not_matter(self, rng, kind, nominal):
        X, y, rows = mixed_columns(rng, 64), make_response(kind, rng, 64), rng.permutation(64)
        flags = np.full(X.shape[1], nominal)
        before, after = records(X, y, flags), records(X[rows], rows_of(y, rows), flags)
        np.testing.assert_allclose(after["log_p"], before["log_p"], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("method", ["omnibus", "spearman"])
@pytest.mark.parametrize("kind", ["continuous", "count", "censored"])
@pytest.mark.parametrize("pack", [np.asarray, sparse.csc_array])
def test_a_change_of_sign_keeps_every_bit(rng, method, kind, pack):
    X, y = mixed_columns(rng, 60), make_response(kind, rng, 60)
    X[:, -1], X[:, -2] = np.arange(60) % 2, np.arange(60) % 3 - 1
    X[::7, ::5] = np.nan
    first, second = ps.screen(pack(X), y, method), ps.screen(pack(-X), y, method)
    np.testing.assert_array_equal(first.scores, second.scores)
    np.testing.assert_array_equal(first.ranking, second.ranking)


def test_names_of_classes_do_not_matter(rng):
    X, codes = mixed_columns(rng, 120), rng.integers(0, 5, 120)
    frames = [pd.DataFrame(X).assign(c=rng.permutation(list("pqrst"))[codes // 2]) for _ in "ab"]
    first, second = (ps.screen(frame, rng.permutation(list("abcde"))[codes]) for frame in frames)
    np.testing.assert_allclose(first.scores, second.scores, rtol=1e-9, atol=1e-12)
    assert first.ranking[0] == X.shape[1]


@pytest.mark.parametrize("measure", [Omnibus, Spearman])
@pytest.mark.parametrize("pack", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("kind", ["continuous", "count", "classes"])
def test_permuted_strengths_are_those_of_shuffled_responses(rng, measure, pack, kind):
    X = mixed_columns(rng, 50)
    distinct = np.array([len(set(x)) for x in X.T])
    stays_sparse = ((X == 0).mean(axis=0) > 0.85) & (pack != np.asarray)
    X = X[:, (distinct <= 5) | (distinct == 50) | stays_sparse]  # for the rest, see the next test
    X, y = pack(X), make_response(kind, rng, 50)
    scorer, block = measured(X, y, measure=measure)
    ranking = scorer.response.ranking
    permutations = np.array([rng.permutation(50) for _ in range(11)])
    for permutation, found in zip(
        permutations, scorer.permuted(block, permutations, X.shape[1]).T, strict=True
    ):
        shuffled, _ = measured(X, y[ranking.rows[permutation[ranking.positions]]], measure=measure)
        np.testing.assert_allclose(found, shuffled.score(block)["strength"], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("measure", [Omnibus, Spearman])
@pytest.mark.parametrize("n", [4, 5, 7, 12, 40, 1000])
@pytest.mark.parametrize(
    "kind", ["continuous", "count", "censored", "1 case", "2 cases", "5 cases"]
)
def test_no_shuffle_skips_a_column_that_could_be_among_its_best(rng, measure, n, kind):
    X = rng.normal(size=(n, 1500))
    if "case" in kind:
        y = np.arange(n) < min(int(kind[0]), n // 2)
    else:
        y = make_response(kind, np.random.default_rng(1), n)
    scorer, block = measured(X, y, measure=measure)
    permutations = np.array([rng.permutation(n) for _ in range(16)])
    quick, full = (scorer.permuted(block, permutations, best) for best in (3, 1500))
    assert (full[quick != full] < 3.5).all()
    np.testing.assert_array_equal(np.sort(quick, axis=0)[-3:], np.sort(full, axis=0)[-3:])


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("digits", [1, 2])
def test_permuted_strengths_of_tied_and_incomplete_columns_keep_their_law(rng, missing, digits):
    X, y = rng.normal(size=(80, 20_000)).round(digits), rng.normal(size=80)
    X[rng.random(X.shape) < missing] = np.nan
    scorer, block = measured(X, y)
    permuted = scorer.permuted(block, np.array([rng.permutation(80) for _ in range(2)]), 20_000)
    levels = [0.5, 0.9, 0.99]
    expected = np.quantile(scorer.score(block)["strength"], levels)
    np.testing.assert_allclose(np.quantile(permuted, levels), expected, rtol=0.06)


@pytest.mark.parametrize(
    ("pattern", "link"),
    [
        ("increasing", lambda x, e: x),
        ("decreasing", lambda x, e: e - x),
        ("curved", lambda x, e: x**2 + e / 2),
        ("spread", lambda x, e: np.exp(2 * np.abs(x)) * e),
        ("irregular", lambda x, e: np.sin(10 * x) + e / 4),
        ("classes", lambda x, e: np.array(list("abca"))[np.digitize(x, [-1, 0, 1])]),
    ],
)
def test_finds_and_names_each_pattern(rng, pattern, link):
    X = rng.normal(size=(400, 300))
    result = ps.screen(X, link(X[:, 7], rng.normal(size=400)), fdr=1e-4)
    assert result.selected.tolist() == [7]
    assert result.pattern_labels[result.pattern_codes[7]] == pattern


@pytest.mark.parametrize("n", [40, 200, 3000])
@pytest.mark.parametrize("share", [0.05, 0.2, 0.5])
def test_a_copy_of_a_binary_response_ranks_first(rng, n, share):
    y = np.arange(n) < share * n
    rivals = [y + scale * rng.normal(size=n) for scale in (0.01, 0.2)]
    X = np.column_stack([*rivals, y * rng.random(n), y * rng.integers(1, 3, n), y])
    scores = ps.screen(X, y).scores
    assert scores[-1] >= scores.max() - 1e-9


@pytest.mark.parametrize("kind", RESPONSES)
def test_null_p_values_are_nearly_uniform(rng, kind):
    X = np.hstack([rng.normal(size=(150, 15_000)), rng.binomial(2, 0.3, (150, 15_000))])
    pvalues = ps.screen(X, make_response(kind, rng, 150)).pvalues
    for level in (0.5, 0.1, 0.01):
        assert 0.5 * level < np.mean(pvalues <= level) < 1.1 * level


def test_longer_follow_up_alone_is_not_a_finding(rng):
    carrier, found = np.arange(200) < 20, 0
    for _ in range(400):
        life, follow_up = rng.exponential(size=(2, 200))
        follow_up *= np.where(carrier, 10, 0.1)
        y = ps.Survival(np.minimum(life, follow_up), life <= follow_up)
        found += ps.screen(carrier[:, None], y).pvalues[0] < 0.05
    assert found < 30


def test_columns_with_nothing_to_test(rng):
    X, y = rng.normal(size=(60, 5)), np.arange(60) // 10
    X[:, 0], X[:, 1], X[10:, 2] = 0.1, np.nan, np.nan  # y is constant where column 2 is observed
    X[:, 3], X[:, 4] = np.where(np.arange(60) % 20, np.nan, y), y + 3 * X[:, 4]
    assert ps.screen(X, y).patterns[2] == "missing"
    result = ps.screen(X, y, missingness="ignore")
    assert result.ranking.tolist() == [4, 3, 0, 1, 2]
    assert result.scores[:3].tolist() == [0, 0, 0]
    assert result.pvalues[3] > 0.25


def test_only_plain_shared_dependence_changes_the_ranking():
    for name in ("1.a", "2.c", "scale"):
        result = ps.screen(*ps.datasets.screening_model(name, p=500)[:2])
        assert (np.diff(result.scores[result.ranking]) <= 0).all()
        assert not result.notes
    X, y, support, _ = ps.datasets.screening_model("1.c", n=300, p=500)
    result = ps.screen(X, y)
    assert set(result.ranking[:8]) >= set(support)
    assert "common scale" in result.notes[0]
