"""These need R. They fail without it, or without XICOR; only SIS may be absent."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import pyscreen as ps
from r_bridge import comparisons, peers, record, validate

LIVE = [each for each in comparisons.COMPARISONS if not each.recorded_as]
RECORDED = [each for each in comparisons.COMPARISONS if each.recorded_as and each.timed]


def title(comparison):
    return comparison.title


@pytest.mark.parametrize("comparison", LIVE, ids=title)
def test_agrees_with_the_live_package(comparison):
    outcome = validate.compare(comparison)
    assert outcome.result == "agree", (outcome.source, outcome.remarks)


@pytest.mark.parametrize("comparison", RECORDED, ids=title)
def test_the_record_is_what_the_live_package_returns(comparison):
    try:
        installed = peers.load(comparison.package)
    except peers.NotInstalledError as error:
        pytest.skip(str(error))
    if installed != record.version(comparison.package):
        pytest.skip(f"the record is not of version {installed}; `make validate` compares with that")
    for case in islice(comparison.cases(), 2):
        pairs = zip(comparison.theirs(case), record.recorded(comparison, case), strict=True)
        for live, recorded in pairs:
            np.testing.assert_allclose(live, recorded, atol=1e-6)


def test_matrices_reach_r_in_either_order():
    X = np.random.default_rng(0).integers(1000, size=(30, 6))
    expected = [peers.concordance(column, X[:, 0]).item() for column in X.T]
    assert expected[0] == 1 > max(expected[1:])
    for layout in (X, np.asfortranarray(X), X.astype(">f4")):
        np.testing.assert_array_equal(peers.concordance(layout, X[:, 0]), expected)


@pytest.mark.parametrize("error", [1e-9, np.nan])
def test_a_disagreement_fails(error, capsys):
    wrong = replace(comparisons.CONCORDANCE, ours=lambda c, _: ps.concordance(c.X, c.y) + error)
    assert validate.report([comparisons.DCOR, wrong]) == 1
    assert "1 agree, 1 disagree" in capsys.readouterr().out


def test_an_absent_package_is_not_compared(capsys):
    assert validate.report([replace(comparisons.XI, package="noSuchPackage")]) == 1
    assert "| noSuchPackage is not installed | not compared |" in capsys.readouterr().out


@pytest.mark.parametrize("event", [[], ["--event", "dead"]])
def test_a_users_own_file(event, tmp_path, capsys):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8))
    X[:, 1], X[:, 2], X[5, 3] = X[:, 1].round(), 7, np.nan
    table = np.column_stack([np.exp(X[:, 0] + X[:, 4]), rng.random(60) < 0.7, X])
    path = tmp_path / "data.csv"
    np.savetxt(path, table, delimiter=",", header="time,dead,a,b,c,d,e,f,g,h", comments="")
    assert validate.main([str(path), "--target", "time", *event]) == 0
    output = capsys.readouterr().out
    assert output.startswith("6 complete" if event else "7 complete")
    assert output.count("XICOR") == (0 if event else 2)
