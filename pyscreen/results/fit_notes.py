"""What the report of a fit says below its table."""

from typing import Any

import numpy as np

from pyscreen._messages import Text, joined

_NAMES_SHOWN = 8
_LONG_LIST = 100
_SCALES = {
    "normal scores": "the change in y's normal scores",
    "class scores": "the size of the change in the classes' standardised indicators",
    "identity": "the change in y",
    "logit": "the log odds ratio",
    "log": "the log rate ratio",
    "cox": "minus the log hazard ratio",
}


def caveats(fit: Any, level: float) -> list[str]:
    """How to read the table."""
    if not len(fit.estimates):
        return ["The fit is empty: every coefficient is 0."]
    notes = _inference_notes(fit, level)
    notes += _direction(fit)
    if fit.separated:
        notes.append("The index separates y perfectly.")
    if np.isfinite(fit.concordance):
        notes.append(
            f"The in-sample C-index, {fit.concordance:.3f}, is optimistic: cross-validate for an "
            "honest one."
        )
    return notes


def _direction(fit: Any) -> list[str]:
    note = (
        "A positive coefficient means a longer life, so signs are the reverse of those of a log "
        "hazard ratio."
    )
    return [note] * (fit.response_kind == "censored")


def performance_lines(fit: Any) -> list[str]:
    found = fit.performance
    measure = "mean AUC" if fit.response_kind == "classes" else "C-index"
    line = (
        f"Out-of-fold {measure} {found.concordance:.3f} (standard error {found.std_error:.3f}), "
        f"over {found.n_folds} folds"
    )
    if fit.given_names:
        line += f"; the covariates alone give {found.given_concordance:.3f}"
    shorter = zip(found.sizes[:-1].tolist(), found.concordances.tolist(), strict=False)
    by_size = ", ".join(f"{value:.3f} with {size}" for size, value in shorter)
    return [line, f"Shorter lists give {by_size}"] if by_size else [line]


def predictor_notes(fit: Any, more: int) -> list[str]:
    notes = [f"... and {more:,} more"] * (more > 0)
    claim = "The weights serve prediction: none of them shows that its feature matters."
    found = fit.performance
    if found.concordance - found.given_concordance < 0 or (
        found.concordance - 0.5 < 1.645 * found.std_error
    ):
        notes.append("The features show no sign of predicting y.")
    if len(fit.selected) > _LONG_LIST:
        notes.append(Text("New rows need all these columns; {max_features} gives a short list."))
    units = Text(
        "coef is in the index for a unit of {X}, not in the units of {y}; estimate is for one sd."
    )
    return [*notes, units, claim, *_direction(fit)]


def _inference_notes(fit: Any, level: float) -> list[str]:
    tests = fit.tests
    units = Text("coef is in the units of {X}")
    if tests is None:
        return [
            joined([units, "estimate is standardised, and of unit length."], "; "),
            "This fit was saved by a release whose tests were not valid, so they are left out: "
            "fit it again to get them.",
        ]
    scale = f"estimate is {_SCALES[tests.scale]} per sd, from an unpenalised refit."
    notes: list[str] = [joined([units, scale], "; ")]
    if any(len(term.coef) > 1 for term in fit.derived):
        notes.append(
            "For a term of several columns, it is the sd of what only that term contributes."
        )
    if fit.link == "cox" and np.isfinite(tests.sds).any():
        notes.append(Text("hazard_ratio is for one unit of {X}."))
    if np.isnan(fit.std_errors).all():
        notes.append("The refit has no single best point, so there are no standard errors.")
    elif (tests.n_tests > 1).any():
        notes.append(
            f"The {100 * level:g}% intervals and the p-values allow for the search among "
            f"{fit.n_tested:,} features."
        )
    elif len(fit.selected) and fit.n_tested > 1:
        notes.append(f"The {100 * level:g}% intervals and the p-values take the features as given.")
    return notes


def data_notes(fit: Any) -> list[str]:
    """Gaps in the selected features, and the others that could be meant."""
    notes: list[str] = []
    if missing := int(fit.n_missing.sum()):
        notes.append(f"{missing:,} missing cells of these features count as their column's mean.")
    stand_ins = fit.stand_ins
    for feature, duplicates in zip(fit.selected.tolist(), fit.duplicates, strict=True):
        if not duplicates and feature not in stand_ins:
            continue
        (name,) = fit._names_of([feature])
        if duplicates:
            names = _listed(fit._names_of(duplicates))
            notes.append(Text("Near-duplicates of {name}: {names}.", name=name, names=names))
        shares = stand_ins.get(feature, {})
        if shares.keys() - {feature, *duplicates}:
            names = _listed(
                [
                    Text("{name} ({share:.0%})", name=other, share=share)
                    for other, share in zip(fit._names_of(shares), shares.values(), strict=True)
                ]
            )
            notes.append(Text("{name} stands for one of {names}.", name=name, names=names))
    return notes


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return joined([joined(names[:_NAMES_SHOWN]), f" and {more:,} more" if more > 0 else ""], "")
