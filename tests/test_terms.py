import json

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from pyscreen.models.terms import Curve, Factor, Gap, Line, Product, term_from_dict


@pytest.fixture
def sources(rng):
    values = {0: rng.normal(size=300), 1: rng.lognormal(size=300)}
    values[2] = rng.choice(5, 300, p=[0.2, 0.5, 0.284, 0.008, 0.008]).astype(float)
    values[1][:20] = values[2][10:30] = np.nan
    return values


@pytest.fixture
def terms(sources):
    factor = Factor.of(2, sources[2], "abcdef")
    return [
        Line(features=(1,), means=(1.5,)),
        Gap.of(1, sources[1]),
        Curve.of(1, sources[1], 4),
        factor,
        Product.of([factor, Curve.of(0, sources[0], 1)], sources),
    ]


def test_a_saved_term_rebuilds_its_columns_on_any_rows(terms, sources):
    for term in terms:
        again = term_from_dict(json.loads(json.dumps(term.to_dict())))
        columns = term.columns(sources)
        assert again == term
        assert columns.shape == (300, len(term.column_names(str))) == (300, term.df)
        assert np.array_equal(
            again.columns({k: v[5:25] for k, v in sources.items()}), columns[5:25]
        )


def test_a_curve_spans_the_natural_splines_and_is_level_beyond_the_data(sources, rng):
    x = sources[0]
    curve = Curve.of(0, x, 4)
    scores = (x - x.mean()) / x.std()
    inside = (curve.knots[0] < scores) & (scores < curve.knots[-1])
    spline = CubicSpline(curve.knots, rng.normal(size=5), bc_type="natural")(scores[inside])
    design = np.column_stack([np.ones(300), curve.columns(sources)])[inside]
    assert np.allclose(design @ np.linalg.lstsq(design, spline, rcond=None)[0], spline)
    far, last = curve.columns({0: np.array([1e9, x.max()])})
    assert np.array_equal(far, last)


def test_a_curve_has_no_more_columns_than_the_values_allow(rng):
    assert [Curve.of(0, rng.integers(k, size=99) * 1.0, 8).df for k in (2, 3, 4)] == [1, 2, 3]


def test_a_factor_pools_rare_levels_and_treats_an_unseen_one_as_missing(terms):
    factor = terms[3]
    assert factor.column_names(lambda _: "f") == ["f=c", "f=a", "f=(rare)"]
    columns = factor.columns({2: np.array([1, 0, 3, 4, 5, np.nan])})
    assert columns[:4].tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert np.array_equal(columns[4:], [factor.means] * 2)
