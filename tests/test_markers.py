import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import pyscreen as ps


def cells(rng, n=300):
    classes = rng.choice(list("dbca"), n, p=[0.5, 0.3, 0.15, 0.05])
    means = np.exp(rng.normal(-1, 1.5, 30) + (classes[:, None] == rng.choice(list("abcd"), 30)))
    normal = rng.normal(size=(n, 10)) + (classes == "c")[:, None]
    X = np.hstack(
        [rng.poisson(means), normal, normal.round(1), normal * (rng.random((n, 10)) < 0.1)]
    )
    X[rng.random(X.shape) < 0.05 * (np.arange(60) % 7 == 0)] = np.nan
    return X, classes


@pytest.mark.kernel
@pytest.mark.parametrize("reference", [None, "b"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array, sparse.csr_array])
def test_each_class_is_compared_as_scipy_and_screen_do(rng, form, reference):
    X, classes = cells(rng)
    marks = ps.markers(form(X), classes, reference=reference)
    assert marks.classes == tuple(label for label in "abcd" if label != reference)
    for row, label in enumerate(marks.classes):
        own = classes == label
        other = ~own if reference is None else classes == reference
        for j, x in enumerate(X.T):
            inside, outside = x[own & ~np.isnan(x)], x[other & ~np.isnan(x)]
            test = stats.mannwhitneyu(inside, outside, method="asymptotic", use_continuity=False)
            auc = test.statistic / (len(inside) * len(outside))
            assert marks.auc[row, j] == pytest.approx(auc, abs=1e-12)
            normal = 2 * stats.norm.sf(abs(marks.scores[row, j]))
            assert normal == pytest.approx(np.nan_to_num(test.pvalue, nan=1), rel=1e-8)
            assert marks.shares_in[row, j] == pytest.approx(np.mean(inside != 0))
            assert marks.shares_out[row, j] == pytest.approx(np.mean(outside != 0))
            if j < 30:
                ratio = (inside.mean() + 1e-9) / (outside.mean() + 1e-9)
                assert marks.log_fold_changes[row, j] == pytest.approx(np.log2(ratio), abs=1e-6)
        screened = ps.screen(X[own | other], own[own | other], "spearman")
        np.testing.assert_allclose(marks.pvalues[row], screened.pvalues, rtol=0.05, atol=1e-12)
    np.testing.assert_allclose(marks.qvalues, stats.false_discovery_control(marks.pvalues, axis=1))


@pytest.mark.kernel
@pytest.mark.parametrize("reference", [None, "b"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "uint8"])
@pytest.mark.parametrize("form", [sparse.csc_array, sparse.csr_array])
def test_sparse_counts_give_what_dense_ones_do(rng, form, dtype, reference):
    X, classes = cells(rng, 1000)
    X, classes = np.minimum(np.nan_to_num(X[:, :30]), 9), np.where(X[:, 31] > 2, None, classes)
    X[:, 1], X[:, 2], X[:, 3] = 0, X[:, 2] + 2, 3 * X[:, 3]
    matrix = form(X.astype(dtype))
    matrix.data[::50] = 0
    dense, packed = (
        ps.markers(each, classes, reference=reference) for each in (matrix.toarray(), matrix)
    )
    for field in "auc", "means_in", "shares_out", "scores", "log_pvalues":
        np.testing.assert_allclose(getattr(packed, field), getattr(dense, field), atol=1e-9)


def test_a_rare_class_keeps_the_level_in_sparse_counts(rng):
    X = sparse.random_array((2000, 20_000), density=0.01, format="csc", random_state=rng)
    marks = ps.markers(X, np.minimum(np.arange(2000) // 15, 3))
    assert np.mean(marks.pvalues[:3] <= 1e-3) < 1.5e-3


def test_classes_come_in_level_order(rng):
    X = rng.normal(size=(60, 3))
    declared = pd.Categorical(np.tile(list("xyz"), 20), categories=list("zwyx"))
    assert ps.markers(X, declared).classes == ("z", "y", "x")
    assert ps.markers(X, np.tile([10, 2, 1], 20), reference=2.0).classes == ("1", "10")
    two = ps.markers(X, np.arange(60) % 2)
    np.testing.assert_allclose(two.auc.sum(axis=0), 1)
    with pytest.raises(ValueError, match="reference is 'q', but the classes are 'z'"):
        ps.markers(X, declared, reference="q")


def test_a_batch_or_a_donor_is_no_marker(rng):
    donor = np.arange(1200) // 50
    classes = np.array(list("abc"))[donor % 3]
    X = rng.normal(size=(1200, 300)) + rng.normal(size=(24, 300))[donor] / 2
    X[:, 0] += 3 * (classes == "b")
    assert np.sum(ps.markers(X, classes).qvalues < 0.05) > 300
    for reference in None, "a":
        marks = ps.markers(X, classes, groups=donor, reference=reference)
        assert np.sum(marks.qvalues[:, 1:] < 0.05) < 4
        assert marks.top(1)["b"] == ["x0"]
    classes = np.where(rng.random(1200) < 0.5, classes, rng.permutation(classes))
    assert np.sum(ps.markers(X, classes, given=donor.astype(str)).qvalues < 0.05) < 4


def test_anndata_layers_and_scanpys_form(rng):
    anndata = pytest.importorskip("anndata")
    X, classes = cells(rng)
    counts = np.nan_to_num(X[:, :30])
    obs = pd.DataFrame({"type": pd.Categorical(classes)}, index=map(str, range(300)))
    data = anndata.AnnData(np.log1p(counts), obs, layers={"counts": counts}, uns={"log1p": {}})
    raw, logged = ps.markers(data, "type", layer="counts"), ps.markers(data, "type")
    np.testing.assert_allclose(raw.log_fold_changes, ps.markers(counts, classes).log_fold_changes)
    inside, outside = (np.expm1(data.X[rows].mean(0)) for rows in (classes == "d", classes != "d"))
    expected = (inside + 1e-9) / (outside + 1e-9)
    np.testing.assert_allclose(logged.log_fold_changes[3], np.log2(expected), atol=1e-5)
    raw.to_scanpy(data)
    stored = data.uns["rank_genes_groups"]
    assert stored["params"]["groupby"] == "type"
    assert stored["names"]["c"][:4].tolist() == raw.top(4)["c"]
    assert stored["pvals_adj"]["c"][0] == raw.qvalues[2, raw.ranking[2, 0]]


def test_the_result_survives_saving(rng):
    X, classes = cells(rng)
    marks = ps.markers(pd.DataFrame(X).assign(kind=classes), "kind")
    assert marks.pvalues[:, -1].tolist() == [1] * 4
    assert len(marks.to_frame()) == 4 * 60
    for copy in pickle.loads(pickle.dumps(marks)), type(marks).from_json(marks.to_json()):
        np.testing.assert_equal(copy.to_dict(), marks.to_dict())
        assert repr(copy) == repr(marks)


def test_kang_has_its_known_markers(real_data):
    data = real_data("kang")
    marks = ps.markers(ps.Table(data["X"], data["feature_names"]), data["cell_type"])
    best = marks.top(10)
    assert "CD74" in best["B cells"]
    assert "FCGR3A" in best["FCGR3A+ Monocytes"]
