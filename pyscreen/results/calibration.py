"""What turns a fit's index into a prediction of y, and how well that did on held-out rows."""

from dataclasses import dataclass

from pyscreen._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Quantiles:
    """y = Q(η + ε), where Q joins the points (`scores`, `values`), or else is the identity."""

    scores: Floats
    values: Floats
    errors: Floats  # order statistics of ε, evenly spaced from the least to the greatest
    stretch: float  # of the mean's distance from the least y, which ties in y can bias


@dataclass(frozen=True, eq=False)
class Chances:
    """The log of each class's chance is its slope times η plus its offset, up to a constant."""

    slopes: Floats
    offsets: Floats


@dataclass(frozen=True, eq=False)
class Hazards:
    """The chance to outlive a time is exp(−H·exp(−slope·η)), with H its cumulative hazard."""

    slope: float
    times: Floats  # of events, and then the end of follow-up
    cumulative: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """η joins the points (`knots`, `latent`) and goes straight on; it is the index without any."""

    knots: Floats
    latent: Floats
    quantiles: Quantiles | None = None
    chances: Chances | None = None
    hazards: Hazards | None = None


@dataclass(frozen=True, eq=False)
class Performance:
    """How a fit with `goal="predict"` did on rows that had no part in it, over its folds.

    Attributes
    ----------
    concordance, std_error : float
        The out-of-fold C-index; for classes, the mean AUC of each against the rest.
    given_concordance : float
        That of the covariates alone; 0.5 without any.
    n_folds : int
    sizes, concordances, std_errors : array
        The same for lists of several lengths. The last is the fit itself.
    predicted, observed, counts : array
        The mean prediction, the mean outcome and the rows in bins of the out-of-fold prediction.
        For classes these are each class's chance and share, and for a censored y the chance to
        outlive `horizon` and Kaplan and Meier's estimate of it.
    horizon : float
        The median time of an event; NaN unless y is censored.
    times, survival : array
        Kaplan and Meier's curves, a row each, for the thirds of high, middle and low risk; NaN
        past a third's follow-up. Empty unless y is censored.
    """

    concordance: float
    std_error: float
    given_concordance: float
    n_folds: int
    sizes: Array
    concordances: Floats
    std_errors: Floats
    predicted: Floats
    observed: Floats
    counts: Array
    horizon: float
    times: Floats
    survival: Floats
