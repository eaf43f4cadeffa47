\name{cross_validate_selection}
\alias{cross_validate_selection}
\alias{selection_stability}
\title{Repeat the whole selection on resamples}
\description{
\code{cross_validate_selection} says how well \code{\link{select_features}} predicts new rows, and
\code{selection_stability} how often it chooses each feature.
}
\usage{
cross_validate_selection(x, y = NULL, method = "adaptive", ..., folds = 5,
    groups = NULL, data = NULL)
selection_stability(x, y = NULL, method = "adaptive", ..., subsamples = 100,
    fraction = 0.5, min_frequency = 0.5, groups = NULL, data = NULL)
}
\arguments{
\item{x, y, method, data, ...}{As for \code{\link{select_features}}.}
\item{folds}{How many folds.}
\item{groups}{Values, or the name of a column. Rows with the same value stay together.}
\item{subsamples, fraction}{How many subsamples, and their share of the rows or groups.}
\item{min_frequency}{The share of subsamples in which a feature must be chosen to count as
  selected.}
}
\value{
Lists with each column's \code{frequencies} and their \code{ranking}. Cross-validation adds each
row's out-of-fold \code{scores} and \code{folds}, the \code{concordance} with its
\code{std_error}, and the \code{gain} over the covariates alone. Stability adds \code{selected} and
\code{selected_names}.
}
\examples{
set.seed(1)
x <- matrix(rnorm(200 * 300), 200)
y <- x[, 1] - x[, 2] + rnorm(200)
cross_validate_selection(x, y)
selection_stability(x, y, subsamples = 20)$selected
}
