"""What a report tells those who did not think that their rows might be related."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import pyscreen as ps


def notes(*data, **options):
    return " ".join(ps.screen(*data, **options).notes)


def test_high_inflation_names_the_options(rng):
    donor = rng.permutation(200) // 25
    X = rng.normal(size=(8, 300))[donor] + rng.normal(size=(200, 300))
    assert all(name in notes(X, donor % 2) for name in ("groups", "serial", "kinship"))
    assert "inflation" not in notes(X, donor % 2, groups=donor)
    assert not notes(X, rng.normal(size=200))


def test_smooth_rows_are_told_apart_from_a_common_scale_and_from_sorted_rows(rng):
    X = rng.normal(size=(300, 201)).cumsum(axis=0)
    told = notes(X[:, 1:], X[:, 0])
    assert "run smoothly" in told
    assert "common scale" not in told
    y = np.sort(rng.normal(size=300))
    assert "smoothly" not in notes(y[:, None] + rng.normal(size=(300, 200)), y)


def test_a_covariate_of_codes_is_pointed_out(rng):
    X, y = rng.normal(size=(240, 5)), rng.normal(size=240)
    given = pd.DataFrame(
        {
            "a": rng.permutation(240) // 2,
            "batch": rng.choice([3, 17, 40], 240),
            "age": rng.integers(20, 80, 240),
            "stage": rng.binomial(4, 0.4, 240) + 1,
            "sex": rng.integers(2, size=240),
        }
    )
    told = notes(X, y, given=given)
    assert [name for name in given if repr(name) in told] == ["a", "batch"]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("method", ["omnibus", "xi"])
def test_exact_copies_count_once(rng, form, method):
    X, y = rng.poisson(0.5, (60, 700)) * 1.0, rng.integers(2, size=60)
    X[3, 3] = np.nan
    rows = np.append(np.arange(60), rng.integers(60, size=120))
    result = ps.screen(form(X[rows]), y[rows], method)
    assert "120 of 180" in result.notes[0]
    assert_allclose(result.log_pvalues, ps.screen(X, y, method).log_pvalues, atol=1e-9)


@pytest.mark.parametrize(("p", "share"), [(12, 0.5), (20, 0.3), (600, 0.002)])
def test_rows_that_agree_by_chance_are_kept(rng, p, share):
    assert ps.screen(rng.random((3000, p)) < share, rng.integers(2, size=3000)).n_samples == 3000
