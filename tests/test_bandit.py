"""BanditCR-SIS."""

import math

import numpy as np
import pytest

import pyscreen as ps


def test_paper_schedule(rng):
    n, p, d = 1500, 2000, 205
    X, y = rng.random((n, p), dtype=np.float32), rng.random(n)
    result = ps.screen(X, y, "cr-sis", bandit=True, bandit_schedule="paper")
    rows, features, alpha = [], [p], 0.35
    while features[-1] > d:
        rows.append(math.ceil(n * (alpha**2 + 1) / (alpha**2 * math.sqrt(n) + 1)))
        features.append((features[-1] + d) // 2)
        alpha /= 1.4
    assert result.round_rows.tolist() == [*rows, n]
    assert result.round_features.tolist() == features
    assert sorted(result.ranking) == list(range(p))


@pytest.mark.parametrize("method", ["xi", "cr-sis", "omnibus"])
def test_survivors_are_scored_on_all_rows_and_count_every_test(rng, method):
    X = rng.random((20_000, 400), dtype=np.float32)
    X[:, 17] = 1
    y = np.sin(9 * X[:, 5]) + 2 * X[:, 300] + rng.normal(size=len(X)) / 2
    full = ps.screen(X, y, method, keep=5)
    result = ps.screen(X, y, method, keep=5, bandit=True, bandit_alpha=0.7)
    kept = result.selected
    assert set(kept[:2]) == {5, 300}
    assert result.cells_read < X.size / 2
    assert result.ranking[-1] == 17
    np.testing.assert_allclose(result.scores[kept], full.scores[kept], rtol=1e-9)
    np.testing.assert_allclose(result.log_pvalues[kept], full.log_pvalues[kept], rtol=1e-9)
    assert (result.qvalues >= full.qvalues * (1 - 1e-9)).all()


def test_small_problems_get_the_full_screen(rng):
    X, y = rng.normal(size=(200, 2000)), rng.normal(size=200)
    np.testing.assert_array_equal(ps.screen(X, y, bandit=True).scores, ps.screen(X, y).scores)


@pytest.mark.parametrize("kind", ["binary", "censored", "zero-inflated"])
def test_rare_outcomes_reach_the_first_subsample(rng, kind):
    X = rng.random((30_000, 200), dtype=np.float32)
    rare = np.zeros(len(X), dtype=bool)
    rare[rng.choice(np.flatnonzero(X[:, 99] > 0.7), 80, replace=False)] = True
    times = rng.random(len(X))
    y = {"binary": rare, "censored": ps.Survival(times, rare), "zero-inflated": rare * times}[kind]
    for seed in range(4):
        result = ps.screen(X, y, keep=3, bandit=True, bandit_alpha=1.2, seed=seed)
        assert result.round_rows[0] < 400
        assert result.selected[0] == 99
