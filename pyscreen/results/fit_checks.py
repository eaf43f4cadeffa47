"""What a saved fit must satisfy before it may predict."""

from numbers import Real
from typing import Any

import numpy as np

from pyscreen.results.terms import NAME
from pyscreen.results.validation import (
    require,
    require_finite,
    require_keys,
    require_positions,
    require_shape,
)


def check_fit(fit: Any) -> None:
    _check_layout(fit)
    _check_index(fit)
    _check_findings(fit)
    if fit.calibration is not None:
        _check_calibration(fit.calibration, fit.classes)


def _check_layout(fit: Any) -> None:
    layout, k = fit.layout, len(fit.selected)
    by_feature = ("positions", "names", "grades", "units", "alleles")
    require_keys("layout", layout, ("n_columns", "given", *by_feature))
    p = layout["n_columns"]
    require_shape(p, feature_names=fit.feature_names)
    require_positions(p, selected=fit.selected)
    require((np.diff(fit.selected) > 0).all(), "selected is not ascending")
    require_shape(k, **{f"layout's {name}": layout[name] for name in by_feature})
    require(list(layout["positions"]) == fit.selected.tolist(), "layout and selected disagree")
    for entry in layout["given"]:
        require_keys("a covariate", entry, ("name", "in_x", "position", "levels", "kept", "means"))
        width = 1 if entry["levels"] is None else len(entry["levels"]) - 1
        require_positions(width, **{"a covariate's kept": entry["kept"]})
        if entry["position"] is not None:
            require_positions(p, **{"a covariate's position": entry["position"]})
        require_shape(len(entry["kept"]), **{"a covariate's means": entry["means"]})
        require_finite(**{"a covariate's means": entry["means"]})
    require_shape(sum(len(entry["kept"]) for entry in layout["given"]), given_names=fit.given_names)


def _check_index(fit: Any) -> None:
    last = (len(fit.classes),) if fit.response_kind == "classes" else ()
    require_shape((fit.layout["n_columns"], *last), coef=fit.coef)
    require_shape((len(fit.given_names), *last), given_coef=fit.given_coef)
    require(isinstance(fit.intercept, Real | np.ndarray), "intercept is no number")
    require_shape(last, intercept=np.asarray(fit.intercept))
    require_shape(len(fit.selected), means=fit.means, n_missing=fit.n_missing)
    require_finite(coef=fit.coef, given_coef=fit.given_coef, intercept=fit.intercept)
    require(np.isin(fit.lines, fit.selected).all(), "a line is not among the selected features")
    require(not np.delete(fit.coef, fit.lines, 0).any(), "coef has a feature that is not selected")
    require_finite(means=fit.means[fit.selected.searchsorted(fit.lines)])
    require_shape((len(fit.lines), 2), bounds=fit.bounds)
    require(fit.bounds is None or (np.diff(fit.bounds) >= 0).all(), "bounds are out of order")
    for term in fit.derived:
        require_keys("a term", term.shape, ("kind", "features", "means"))
        features = term.shape["features"]
        require(np.isin(features, fit.selected).all(), "a term uses a feature that is not selected")
        require(term.pattern.count(NAME) >= len(features) > 0, "a term's label does not fit it")
        require_shape((len(term.shape["means"]), *last), **{"a term's coef": term.coef})
        require_finite(**{"a term's coef": term.coef})
        _check_shape(term.shape)


def _check_shape(shape: dict[str, Any]) -> None:
    for name, values in shape.items():
        if name == "parts":
            for part in values:
                _check_shape(part)
        elif name not in ("kind", "levels"):
            require_finite(**{f"a term's {name}": values})


def _check_calibration(calibration: Any, classes: Any) -> None:
    quantiles, chances, hazards = calibration.quantiles, calibration.chances, calibration.hazards
    require(quantiles or chances or hazards, "calibration is empty")
    tables = [(calibration.knots, calibration.latent)]
    for part in filter(None, (quantiles, chances, hazards)):
        require_finite(**vars(part))
    if quantiles:
        tables += [(quantiles.scores, quantiles.values), (quantiles.errors, quantiles.errors)]
        require(len(quantiles.errors), "errors is empty")
    if chances:
        require_shape(len(classes), slopes=chances.slopes, offsets=chances.offsets)
    if hazards:
        tables.append((hazards.times, hazards.cumulative))
    for points, values in tables:
        require_shape(len(points), **{"a table of the calibration": values})
        require_finite(calibration=(points, values))
        require((points[1:] >= points[:-1]).all(), "a table of the calibration is out of order")


def _check_findings(fit: Any) -> None:
    p, rows = len(fit.coef), len(fit.lines) + len(fit.derived) + len(fit.given_names)
    require_keys("settings", fit.settings, ("family", "penalty"))
    require_shape(rows, estimates=fit.estimates, std_errors=fit.std_errors)
    if fit.tests is not None:
        arrays = {k: v for k, v in vars(fit.tests).items() if k not in ("scale", "covariance")}
        require_shape(rows, **arrays)
        require_shape((rows, rows), covariance=fit.tests.covariance)
    by_feature = {"duplicates": fit.duplicates, "stand_in_sets": fit.stand_in_sets}
    require_shape(len(fit.selected), **by_feature | fit.descriptions)
    require_positions(p, path_features=fit.path_features)
    require_positions(p, duplicates=[k for others in fit.duplicates for k in others])
    for each in fit.stand_in_sets or ():
        require_positions(p, stand_ins=each.features)
        require_shape(len(each.features), shares=each.shares)
    require(len(fit.path_coef) == len(fit.path_lambdas), "path_coef and path_lambdas disagree")
