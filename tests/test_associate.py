"""`associate` and the matrix of ξ, against a loop over `screen` and `xi`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import pyscreen as ps

METHODS = ["omnibus", "xi", "spearman", "pearson"]


def planted(rng, kind="normal", n=120, p=200, q=20):
    X = rng.normal(size=(n, p))
    if kind == "genotypes":
        X = rng.binomial(2, rng.uniform(0.1, 0.5, p), (n, p)).astype(np.int8)
    elif kind == "rounded":
        X = np.round(X * rng.choice([1, 3, 10, 100], p))
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    Y = rng.normal(size=(n, q)) + np.linspace(0, 1.5, q) * scaled[:, :q]
    Y += np.linspace(1.5, 0, q) * np.cos(3 * scaled[:, q : 2 * q])
    Y[:, ::5], Y[:, 1::10] = Y[:, ::5].round(), Y[:, 1::10] > 0
    if kind == "gaps":
        X[rng.random(X.shape) < rng.choice([0, 0.03, 0.4], p)] = np.nan
        Y[rng.random(Y.shape) < rng.choice([0, 0.03, 0.3], q)] = np.nan
    return X, Y


def looped(X, Y, method, **options):
    return np.array([ps.screen(X, y, method, **options).pvalues for y in Y.T]).T


def assert_as_looped(found, pvalues, tested=None, fdr=0.05):
    tested = np.ones(pvalues.shape, bool) if tested is None else tested
    qvalues = np.ones(pvalues.shape)
    qvalues[tested] = stats.false_discovery_control(pvalues[tested])
    pairs = found.features, found.responses
    assert len(found.features) > 0
    assert found.n_pairs == tested.sum()
    assert sorted(zip(*pairs, strict=True)) == list(zip(*np.nonzero(qvalues <= fdr), strict=True))
    np.testing.assert_allclose(found.pvalues, pvalues[pairs], rtol=1e-6)
    np.testing.assert_allclose(found.qvalues, qvalues[pairs], rtol=1e-6)
    assert (np.diff(found.pvalues) >= 0).all()


@pytest.mark.kernel
@pytest.mark.parametrize("kind", ["normal", "genotypes", "rounded", "gaps"])
@pytest.mark.parametrize("method", METHODS)
def test_pairs_are_those_of_a_loop_over_screen(rng, method, kind):
    X, Y = planted(rng, kind)
    found, pvalues = ps.associate(X, Y, method), looped(X, Y, method)
    assert_as_looped(found, pvalues)
    least = pvalues.min(axis=0)
    np.testing.assert_allclose(pvalues[found.best.features, np.arange(20)], least, rtol=1e-6)
    np.testing.assert_allclose(found.best.pvalues, stats.binom.sf(0, 200, least), rtol=1e-6)
    best = ps.associate(X, Y, method, keep=60)
    np.testing.assert_allclose(best.pvalues, np.sort(pvalues.ravel())[:60], rtol=1e-6)


@pytest.mark.parametrize("method", ["omnibus", "spearman", "pearson"])
def test_covariates_and_groups(rng, method):
    (X, Y), given = planted(rng, n=200, p=60, q=8), rng.normal(size=(200, 2))
    X, Y = X + given[:, :1], Y + given.sum(axis=1, keepdims=True)
    Y[:9, 7] = np.nan
    for options in {"given": given}, {"given": given, "groups": np.arange(200) // 4}:
        found = ps.associate(pd.DataFrame(X), Y, method, **options)
        assert_as_looped(found, looped(X, Y, method, **options))
        assert np.mean(found.features >= 16) < 0.3


@pytest.mark.parametrize("method", METHODS)
def test_a_network_has_no_loops(rng, method):
    X = np.hstack(planted(rng, p=30, q=10))
    once = method in ("spearman", "pearson")
    tested = np.triu(np.ones((40, 40), bool), 1) if once else ~np.eye(40, dtype=bool)
    found = ps.associate(X, method=method)
    assert_as_looped(found, looped(X, X, method), tested)
    assert (found.best.features != np.arange(40)).all()


@pytest.mark.parametrize("method", METHODS)
def test_within_counts_only_near_pairs(rng, method):
    X, Y = planted(rng, "genotypes")
    chromosomes, positions = rng.integers(1, 4, 200), rng.integers(0, 1000, 200).astype(float)
    starts = positions[:20] + rng.integers(-150, 50, 20)
    positions[50] = np.nan
    near = (chromosomes[:, None] == chromosomes[:20]) & (positions[:, None] >= starts - 100)
    near &= positions[:, None] <= starts + 30 + 100
    names = [f"g{k}" for k in range(20)]
    genes = pd.DataFrame({"gene": names, "start": starts, "end": starts + 30})
    genes["Chr"] = [f"chr{k}" for k in chromosomes[:20]]
    table = ps.Table(X, descriptions={"chromosome": chromosomes, "base_pair": positions})
    found = ps.associate(
        table, pd.DataFrame(Y, columns=names), method, within=100, response_loci=genes[::-1]
    )
    assert_as_looped(found, looped(X, Y, method), near)
    np.testing.assert_array_equal(found.best.n_tested, near.sum(axis=0))
    assert "want of a locus: 1 features" in repr(found)


def test_within_in_a_network(rng):
    X = rng.normal(size=(100, 61))
    X, at = X[:, 1:] + X[:, :-1], np.arange(60)
    near = (at[:, None] < at) & (at - at[:, None] <= 3) & (at[:, None] // 30 == at // 30)
    found = ps.associate(X, method="pearson", within=3, feature_loci=(at // 30, at))
    assert_as_looped(found, looped(X, X, "pearson"), near)


@pytest.mark.parametrize("method", METHODS)
def test_form_memory_and_threads_change_nothing(rng, method, tmp_path):
    dask = pytest.importorskip("dask.array")
    X, Y = planted(rng, "rounded", p=100, q=12)
    X[:, 50:] *= rng.random((120, 50)) < 0.1
    expected = ps.associate(X, Y, method, n_jobs=1)

    def mapped(values):
        np.save(path := tmp_path / f"{values.shape[1]}.npy", values)
        return np.load(path, mmap_mode="r")

    forms = sparse.csr_array, pd.DataFrame, mapped, lambda values: dask.from_array(values, (50, 30))
    results = [ps.associate(form(X), form(Y), method) for form in forms]
    for found in *results, ps.associate(X, Y, method, n_jobs=3, memory="20kB"):
        np.testing.assert_array_equal(found.features, expected.features)
        np.testing.assert_array_equal(found.responses, expected.responses)
        np.testing.assert_allclose(found.log_pvalues, expected.log_pvalues, rtol=1e-7)


def test_classes_constants_labels_and_names(rng):
    X = pd.DataFrame(rng.normal(size=(150, 8)), columns=list("abcdefgh")).rename(index="s{}".format)
    X = X.assign(site=rng.choice(list("pqr"), 150), flat=1.0)
    Y = pd.DataFrame({"kind": pd.cut(X.a, 3, labels=list("uvw"), ordered=False), "none": 0.0})
    Y = Y.assign(by_site=(X.site == "q") + X.b / 4, c2=X.c**2, empty=np.nan)
    found = ps.associate(X, Y.sample(frac=1, random_state=0), fdr=1e-6)
    table = found.table()
    expected = {("a", "kind"), ("site", "by_site"), ("c", "c2")}
    assert set(zip(table["feature"], table["response"], strict=True)) >= expected
    assert found.best.features.tolist() == [0, -1, 8, 2, -1]
    named = ps.associate(X.join(Y), list(Y), fdr=1e-6)
    assert named.table()["feature"] == table["feature"]
    with pytest.raises(ValueError, match="'kind' of Y has unordered classes"):
        ps.associate(X[list("abc")], Y, "pearson")


@pytest.mark.parametrize("method", METHODS)
def test_keep_may_ask_for_every_pair(rng, method):
    X, Y = planted(rng, p=20, q=6)
    found = ps.associate(X, Y, method, keep=10**6)
    np.testing.assert_allclose(found.pvalues, np.sort(looped(X, Y, method).ravel()), rtol=1e-6)


def test_copies_of_a_row_count_once(rng):
    X, Y = planted(rng)
    rows = np.r_[:120, :50]
    twice = ps.associate(X[rows], Y[rows], "spearman")
    np.testing.assert_allclose(twice.pvalues, ps.associate(X, Y, "spearman").pvalues)
    assert "50 of 170" in repr(twice)


def test_too_many_pairs_are_refused_with_the_way_out(rng):
    X = rng.normal(size=(60, 300)) + 2 * rng.normal(size=(60, 1))
    with pytest.raises(ValueError, match="set keep"):
        ps.associate(X, method="pearson", memory="100kB")
    found = ps.associate(X, method="pearson", keep=25, fdr=0.05, memory="100kB")
    pvalues = looped(X, X, "pearson")[np.triu_indices(300, 1)]
    np.testing.assert_allclose(found.pvalues, np.sort(pvalues)[:25], rtol=1e-6)


def test_more_pairs_pass_than_the_first_guess(rng):
    X = rng.normal(size=(60, 330)) + 0.8 * rng.normal(size=(60, 1))
    found = ps.associate(X, method="pearson")
    assert len(found.features) > 30_000
    assert_as_looped(found, looped(X, X, "pearson"), np.triu(np.ones((330, 330), bool), 1))


def test_the_best_feature_allows_for_the_search(rng):
    X, Y = rng.binomial(2, 0.05, (80, 300)), rng.lognormal(size=(80, 1500))
    pvalues = ps.associate(X, Y, "pearson").best.pvalues
    assert 0.005 < np.mean(pvalues <= 0.05) < 0.065


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Y": np.ones((9, 2))}, "Y has 9 rows"),
        ({"method": "dcor"}, "method"),
        ({"within": 10}, "feature_loci"),
        ({"feature_loci": ([1] * 5, range(5))}, "within"),
        ({"within": 1, "feature_loci": ([1] * 4, [1] * 4)}, "4 rows for 5 columns"),
        ({"within": 1, "feature_loci": (np.arange(5), np.arange(5))}, "no feature lies"),
        ({"method": "xi", "given": [0]}, "cannot condition"),
        ({"Y": np.tile(np.r_[np.inf, 1:30], (5, 1)).T, "method": "pearson"}, "infinite"),
    ],
)
def test_bad_input_is_named(rng, options, message):
    with pytest.raises(ValueError, match=message):
        ps.associate(rng.normal(size=(30, 5)), **options)


def test_the_result_survives_saving(rng):
    found = ps.associate(*planted(rng))
    for copy in pickle.loads(pickle.dumps(found)), type(found).from_json(found.to_json()):
        np.testing.assert_equal(copy.to_dict(), found.to_dict())
        assert repr(copy) == repr(found)
    assert found.best_table()["response"][0] == found.to_frame()["response"][0]
    with pytest.raises(ValueError, match="responses holds a position"):
        type(found).from_dict(found.to_dict() | {"responses": found.responses + 20})


@pytest.mark.kernel
@pytest.mark.parametrize("n", [5, 18, 130, 9000])
def test_the_matrix_of_xi_has_each_vectors_values(rng, n):
    steps = [1e9, n, n / 8, 8, 1, 0.4, 0]
    X = np.round(rng.normal(size=(n, 14)) * np.tile(steps, 2))
    Y = np.round(rng.normal(size=(n, 70 if n < 200 else 6)) + X[:, :1] / 1e9, 9)
    Y[:, 1], Y[:, 2], Y[:, 3] = Y[:, 1].round(1), np.arange(n) % 2, 7
    X[0, 7], Y[1, 4] = np.nan, np.nan
    expected = [np.full(14, np.nan) if k == 3 else ps.xi(X, y) for k, y in enumerate(Y.T)]
    np.testing.assert_allclose(ps.xi(X, Y), np.transpose(expected), atol=1e-12)
    assert ps.xi(X[:, 0], Y)[0] == pytest.approx(stats.chatterjeexi(X[:, 0], Y[:, 0]).statistic)


def test_a_vector_drops_its_axis(rng):
    X, Y = rng.normal(size=(40, 3)), rng.normal(size=(40, 2))
    assert [np.shape(ps.xi(x, y)) for x in (X, X[:, 0]) for y in (Y, Y[:, 0])] == [
        (3, 2),
        (3,),
        (2,),
        (),
    ]
    tests = ps.xi(X, Y, test="permutation")
    np.testing.assert_array_equal(tests.pvalue, looped(X, Y, "xi"))


def test_spellmans_genes_are_functions_of_time(shared):
    genes = pd.read_csv(shared / "data" / "Spellman.csv.gz", sep=";")
    test = ps.xi(genes.pop("time"), genes, test="asymptotic")
    assert np.sum(stats.false_discovery_control(test.pvalue) <= 0.05) == 586
    assert genes.columns[test.statistic.argmax()] == "YJL034W"
