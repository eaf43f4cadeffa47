\name{select_features}
\alias{select_features}
\title{Choose the features that matter together}
\description{
Chooses the features whose weighted sum orders the response best, and estimates their weights. A
missing cell counts as its column's mean. The fit may be empty.
}
\usage{
select_features(x, y = NULL, method = "gc-ss", given = NULL, response = "auto",
                start = NULL, start_best = 0, null_rank = 1, admit = 1,
                max_features = NULL, max_rounds = NULL, look_ahead = 3,
                conditional = "studentised", penalty = "scad", concavity = NULL,
                tune = NULL, tune_folds = 5, family = NULL, variant = "vanilla",
                dispersion = NULL, seed = NULL, n_jobs = NULL, memory = NULL,
                progress = FALSE, data = NULL)
}
\arguments{
\item{x, y, data}{Features and a response, or a formula and its data: see \link{pyscreenr}.}
\item{method}{\code{"gc-ss"} admits the best feature in each round, \code{"pc-ss"} all that beat a
  permutation threshold, and \code{"psc"} a batch; all three maximise the smoothed C-statistic and
  use only the order of \code{y}. \code{"isis"} is iterative SIS with a penalised likelihood.}
\item{given}{Covariates that always stay in the model, unpenalised.}
\item{start, start_best}{Features to start from: names or positions, and a number of the marginally
  best.}
\item{null_rank}{The threshold is the permuted score of this rank.}
\item{admit}{Features that \code{"gc-ss"} admits in each round.}
\item{max_features, max_rounds}{Caps on the model's size and on the rounds of screening.}
\item{look_ahead}{How many features below the threshold are tried before the search gives up.}
\item{conditional}{\code{"studentised"}, or \code{"raw"} for the paper's score.}
\item{penalty, concavity}{\code{"scad"}, \code{"mcp"} or \code{"lasso"}, and the concavity of SCAD
  (3.7) or MCP (3).}
\item{tune, tune_folds}{What chooses the penalty's level: \code{"ebic"} (the default),
  \code{"bic"} (that of \code{"isis"}), or \code{"cv"} with this many folds.}
\item{family, variant, dispersion}{For \code{"isis"}: \code{"gaussian"}, \code{"binomial"},
  \code{"poisson"} or \code{"cox"}, by default from \code{y}; \code{"vanilla"} or
  \code{"permutation"}; and a known dispersion for the criterion.}
\item{response, seed, n_jobs, memory, progress}{As for \code{\link{screen_features}}.}
}
\value{
A list of class \code{pyscreen_fit}. Its main parts are:
\item{selected, selected_names}{The chosen columns, in column order.}
\item{coef, given_coef}{A coefficient for every column of \code{x}, in its units, and for each
  covariate. Except for \code{"isis"}, \code{coef} has unit length. In every fit, Cox's included, a
  positive one goes with a higher \code{y} or a longer life.}
\item{duplicates}{The positions of each chosen feature's near-duplicates.}
\item{history, stopped}{What each round admitted and dropped, and why the search ended.}
}
\seealso{\code{\link{predict.pyscreen_fit}} for its methods, \code{\link{plot.pyscreen_fit}},
\code{\link{cross_validate_selection}}}
\examples{
set.seed(1)
x <- matrix(rnorm(200 * 1000), 200)
y <- exp(x[, 1] - x[, 2] + x[, 3]) + rnorm(200, sd = 0.5)
select_features(x, y)
}
