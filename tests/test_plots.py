import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse, stats

import pyscreen as ps
from pyscreen.plots import KINDS, plot, save
from pyscreen.plots.marks import dots

matplotlib.use("agg")
NOT_MATH = r"$\nonsense{$ <b>"  # mathtext would raise on this


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def data(rng):
    X = pd.DataFrame(rng.normal(size=(150, 60)), columns=[f"g{k}" for k in range(60)])
    y = 2 * X["g7"] + X["g40"] + 0.3 * rng.normal(size=150)
    return X.rename(columns={"g7": NOT_MATH}), y.to_numpy()


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label().startswith(label))
    return found.get_xydata()


def all_dots(ax):
    return np.vstack([each.get_xydata() for each in ax.lines if each.get_marker() == "o"])


@pytest.mark.parametrize("kind", KINDS["screen"])
def test_every_figure_of_a_screen_is_saved_without_pyplot(data, kind):
    X, y = data
    file = io.BytesIO()
    save(ps.screen(X, y, bandit=True), file, kind, format="svg", X=X, y=y, top=2)
    assert b"<svg" in file.getvalue()
    assert not pyplot.get_fignums()


def test_scores_are_drawn_by_rank_with_the_threshold(data):
    result = ps.screen(*data, "pearson", threshold=0.3)
    ax = result.plot()
    assert pyplot.get_fignums() == [ax.figure.number]
    expected = np.sort(np.abs(data[0].corrwith(pd.Series(data[1]))))[::-1]
    np.testing.assert_allclose(line(ax, "kept"), [[1, expected[0]], [2, expected[1]]])
    np.testing.assert_allclose(line(ax, "dropped")[:, 1], expected[2:])
    assert line(ax, "threshold")[0, 1] == 0.3
    assert [text.get_text() for text in ax.texts][:2] == [NOT_MATH, "g40"]


def test_names_do_not_overprint(data):
    ax = ps.screen(*data).plot(top=30)
    ax.figure.canvas.draw()
    boxes = [matplotlib.text.Text.get_window_extent(text).padded(-1) for text in ax.texts]
    assert len(boxes) > 4
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_manhattan_orders_chromosomes_naturally_and_markers_by_position(data, ax, rng):
    chromosomes = np.repeat(["chrX", "chr10", "chr2"], 20)
    base_pairs = rng.permutation(60) * 1000.0
    base_pairs[5] = np.nan
    result = ps.screen(*data, threshold=1e6)
    plot(result, "manhattan", ax=ax, chromosomes=chromosomes, base_pairs=base_pairs)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "10", "X"]
    order = np.lexsort((base_pairs, np.repeat([2, 1, 0], 20)))
    drawn = all_dots(ax)
    heights = -np.log10(result.pvalues[order[order != 5]])
    np.testing.assert_allclose(drawn[drawn[:, 0].argsort(), 1], heights)


@pytest.mark.parametrize("method", ["bh", "by"])
def test_manhattan_lines_are_the_cuts(data, ax, method):
    result = ps.screen(*data, fdr_method=method)
    result.plot("manhattan", ax=ax)
    assert line(ax, "Bonferroni")[0, 1] == pytest.approx(-np.log10(0.05 / 60))
    above = -np.log10(result.pvalues) >= line(ax, "FDR")[0, 1]
    passes = stats.false_discovery_control(result.pvalues, method=method) <= 0.05
    np.testing.assert_array_equal(above, passes)


def test_qq_leaves_out_constant_columns(data, ax):
    result = ps.screen(data[0].assign(flat=1.0), data[1])
    drawn = line(result.plot("qq", ax=ax), "features")
    np.testing.assert_allclose(10 ** -drawn[:, 0], (np.arange(60) + 0.5) / 60)
    np.testing.assert_allclose(10 ** -drawn[:, 1], np.sort(result.pvalues[:60]))


def test_bandit_rounds(data, ax):
    result = ps.screen(*data, bandit=True, bandit_schedule="paper", keep=3)
    survivors = line(result.plot("bandit", ax=ax), "features")[:, 1]
    assert survivors[:4].tolist() == [60, 31, 17, 10]
    assert line(ax, "rows")[-1, 1] == 150


def test_features_are_found_by_name(data):
    X, y = data
    axes = ps.screen(X, y).plot("features", X=X.iloc[:, ::-1], y=y, top=2)
    for ax, name in zip(axes, [NOT_MATH, "g40"], strict=True):
        assert ax.get_xlabel() == name
        assert set(map(tuple, all_dots(ax))) == set(zip(X[name], y, strict=True))


@pytest.mark.parametrize("response", ["classes", "censored", "heavy"])
def test_features_take_any_response_and_column(rng, response):
    z = rng.normal(size=200)
    X = pd.DataFrame({"site": np.where(z > 0, NOT_MATH, "b"), "dose": (z > 0) + 1 * (z > 1)})
    X["gaps"] = np.where(z > 1.5, np.inf, np.where(rng.random(200) < 0.2, np.nan, z))
    y = {
        "classes": np.array(["a", NOT_MATH, "c"])[X["dose"]],
        "censored": ps.Survival(np.exp(z), rng.random(200) < 0.7),
        "heavy": np.exp(5 * z),
    }[response]
    axes = ps.screen(X, y).plot("features", X=X, y=y)
    axes[0].figure.canvas.draw()
    assert sorted(ax.get_xlabel() for ax in axes) == ["dose", "gaps", "site"]
    assert axes[0].get_yscale() == ("log" if response == "heavy" else "linear")


@pytest.mark.parametrize("kind", ["scores", "manhattan", "qq", "features"])
def test_a_screen_that_found_nothing_is_drawn(rng, kind):
    X, y = sparse.csc_array((30, 1)), rng.normal(size=30)
    axes = np.ravel(ps.screen(X, y).plot(kind, X=X, y=y))
    axes[0].figure.canvas.draw()
    assert len(axes) == 1


@pytest.mark.parametrize("method", ["gc-ss", "isis"])
def test_coefficients_come_with_their_intervals(data, ax, method):
    fit = ps.select(*data, method, given=["g0"])
    table = fit.to_frame().set_index("feature")
    fit.plot(ax=ax).figure.savefig(io.BytesIO())
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[:2] + names[-1:] == [NOT_MATH, "g40", "g0"]
    np.testing.assert_array_equal(all_dots(ax)[:, 0], table["estimate"][names])
    bars = np.vstack([each.get_segments() for each in ax.collections])
    np.testing.assert_array_equal(bars[:, :, 0], table.loc[names, ["lower", "upper"]])


@pytest.mark.parametrize("method", ["psc", "isis"])
def test_the_path_marks_the_chosen_lambda(data, ax, method):
    fit = ps.select(*data, method)
    fit.plot("path", ax=ax).figure.savefig(io.BytesIO())
    assert line(ax, "chosen λ")[0, 0] == fit.chosen_lambda
    assert {tuple(each.get_ydata()) for each in ax.lines} >= set(map(tuple, fit.path_coef.T))
    assert ax.texts[0].get_text() == NOT_MATH


def test_a_fit_shows_its_largest_feature_first(data):
    X, y = data[0].iloc[:, ::-1], data[1]
    axes = ps.select(X, y).plot("features", X=X, y=y)
    assert [ax.get_xlabel() for ax in axes] == [NOT_MATH, "g40"]


@pytest.mark.parametrize("kind", ["coefficients", "path", "features", "terms"])
def test_an_empty_fit_says_so(data, kind):
    X, y = np.tile(data[0][:60], (2, 1)), np.r_[1:61, -1:-61:-1]  # each row with y and with −y
    (ax,) = np.ravel(ps.select(X, y).plot(kind, X=X, y=y))
    assert ax.texts[0].get_text().startswith("No ")


@pytest.mark.parametrize("function", ["stability", "cross_validate"])
def test_frequencies_over_resamples(data, ax, function):
    options = {"subsamples": 5} if function == "stability" else {}
    result = getattr(ps, function)(*data, **options)
    result.plot(ax=ax).figure.savefig(io.BytesIO())
    assert [bar.get_width() for bar in ax.patches] == result.table()["frequency"].tolist()
    assert ax.get_yticklabels()[0].get_text() == NOT_MATH


def test_a_million_dots_are_thinned_but_outliers_stay(ax, rng):
    x, y = np.arange(1e6), rng.exponential(size=10**6)
    dots(ax, x, y, "black")
    drawn = all_dots(ax)
    assert len(drawn) < 200_000
    assert set(np.sort(y)[-30:]) <= set(drawn[:, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "path"}, "kind must be one of 'scores'"),
        ({"kind": "features"}, "pass X= and y="),
        ({"kind": "features", "X": np.eye(5), "y": np.arange(5)}, "pass the X that gave"),
        ({"kind": "bandit"}, "bandit=True"),
        ({"kind": "manhattan", "chromosomes": [1, 2]}, "one for each of 60"),
        ({"top": -1}, "top must be"),
    ],
)
def test_bad_requests_are_explained(data, options, message):
    with pytest.raises(ValueError, match=message):
        ps.screen(*data).plot(**options)
    assert not pyplot.get_fignums()


def test_each_term_is_drawn_as_it_enters_the_index(rng):
    X = pd.DataFrame(rng.normal(size=(500, 4)), columns=[NOT_MATH, "b", "c", "d"])
    X["site"] = rng.choice(["Oslo", "Lima", NOT_MATH], 500)
    y = X[NOT_MATH] ** 2 + X["b"] * X["c"] + 2 * (X["site"] == "Oslo") + rng.normal(0, 0.3, 500)
    fit = ps.select(X, y)
    axes = {ax.get_title(): ax for ax in fit.plot("terms")}
    assert axes.keys() == {f"{NOT_MATH}: curved", "b × c", "site"}
    axes["site"].figure.canvas.draw()
    assert axes["site"].get_yticklabels()[-1].get_text() == "Oslo"

    x, drawn = axes[f"{NOT_MATH}: curved"].lines[0].get_data()
    index = fit.predict(pd.DataFrame({NOT_MATH: x, "b": 0.0, "c": 0.0, "site": "Lima"}))
    np.testing.assert_allclose(np.diff(drawn), np.diff(index), atol=1e-12)
    surface = axes["b × c"].collections[0].get_array()
    assert np.sign(surface[[0, 0, -1, -1], [0, -1, 0, -1]]).tolist() == [1, -1, -1, 1]


def test_the_heat_map_gives_each_response_its_best_features(rng, ax):
    X = rng.normal(size=(200, 12))
    X[:, 1:6] = X[:, :1] + 0.1 * X[:, 1:6]
    Y = np.column_stack([X[:, 0], 0.7 * rng.normal(size=200) - X[:, 9]])
    found = ps.associate(X, Y, "pearson", fdr=1e-6)
    cells = found.plot(ax=ax, top=2).images[0].get_array()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x0", "x9"]
    assert cells.mask.tolist() == [[False, True], [True, False]]
    assert cells[1, 1] == pytest.approx(np.log10(found.pvalues[found.features == 9][0]))


def test_the_heat_map_of_a_network_is_symmetric(data, ax):
    cells = ps.associate(data[0], method="spearman", keep=9).plot(ax=ax).images[0].get_array()
    assert cells.count() == 18
    np.testing.assert_array_equal(cells.filled(0), cells.filled(0).T)


def test_the_dot_plot_shows_shares_and_aucs(rng, ax):
    classes = np.repeat(["B", NOT_MATH, "T"], 40)
    counts = rng.poisson(0.5 + 3 * (classes[:, None] == ["T", "none", "B", NOT_MATH]))
    marks = ps.markers(counts, classes)
    drawn = marks.plot(ax=ax, top=1).collections[0]
    ax.figure.savefig(io.BytesIO())
    columns = marks.ranking[:, 0]
    assert sorted(columns) == [0, 2, 3]
    np.testing.assert_array_equal(drawn.get_array(), marks.auc[:, columns].ravel())
    shares = np.array([(counts[classes == label] > 0).mean(axis=0) for label in marks.classes])
    ratios = drawn.get_sizes() / shares[:, columns].ravel()
    np.testing.assert_allclose(ratios, ratios[0])


def test_a_predictor_is_drawn_from_its_held_out_rows(data, rng):
    life = ps.Survival(np.exp(data[1]), rng.random(150) < 0.8)
    fit = ps.select(data[0], life, goal="predict")
    found = fit.performance
    drawn = line(fit.plot("calibration"), "held-out")
    np.testing.assert_array_equal(drawn.T, [found.predicted, found.observed])
    assert line(fit.plot("sizes"), "this fit")[0, 1] == found.concordance
    ax = fit.plot("survival")
    high, low = (line(ax, risk)[len(found.times) // 2, 1] for risk in ("high", "low"))
    assert np.nan_to_num(high) < 0.2 < 0.8 < low
    with pytest.raises(ValueError, match='goal="predict"'):
        ps.select(*data).plot("calibration")


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_the_volcano_has_slopes_or_else_correlations(data, ax, method):
    X, y = data[0].assign(g40=-data[0]["g40"]), data[1]
    ps.screen(X, y, method).plot("volcano", ax=ax)
    test = stats.linregress if method == "pearson" else stats.spearmanr
    assert line(ax, "down")[0, 0] == pytest.approx(test(X["g40"], y)[0])
    assert line(ax, "up")[0, 0] == pytest.approx(test(X[NOT_MATH], y)[0])
    assert len(all_dots(ax)) == 60
