\name{select_features}
\alias{select_features}
\title{Choose the features that matter together}
\description{
Chooses the features that together order the response best, as lines, curves, factors and products,
and estimates their weights. A missing cell counts as its column's mean. The fit may be empty.
}
\usage{
select_features(x, y = NULL, method = "adaptive", given = NULL,
    response = "auto", start = NULL, start_best = 0, null_rank = 1, admit = 1,
    max_features = NULL, max_rounds = NULL, look_ahead = 3,
    conditional = "studentised", penalty = "scad", concavity = NULL, tune = NULL,
    tune_folds = 5, family = NULL, variant = "vanilla", dispersion = NULL,
    seed = NULL, n_jobs = NULL, memory = NULL, progress = FALSE, data = NULL,
    goal = "explain", interactions = "auto", l1_ratio = NULL, ebic_gamma = 1,
    groups = NULL, serial = FALSE, ...)
}
\arguments{
\item{x, y, data}{Features and a response, or a formula and its data: see \link{pyscreenr}.}
\item{method}{\code{"adaptive"} finds lines, curves, factors, products and informative gaps. Three
  methods are linear: \code{"gc-ss"} admits the best feature in each round, \code{"pc-ss"} all that
  beat a permutation threshold, and \code{"psc"} a batch. All four maximise the smoothed C-statistic
  and use only the order of \code{y}. \code{"isis"} is iterative SIS with a penalised likelihood.}
\item{goal}{\code{"explain"} vouches for a few features. \code{"predict"} uses as many as help, or
  \code{max_features}, reports its out-of-fold C-index, and makes no claim about single features.}
\item{interactions}{Which products \code{"adaptive"} looks for: \code{"auto"} scans every pair
  unless that would be slow, \code{"all"} always does, and \code{"none"} never.}
\item{groups, serial}{For related rows, as in \code{\link{screen_features}}.}
\item{given}{Covariates that always stay in the model, unpenalised.}
\item{start, start_best}{Features to start from: names or positions, and a number of the marginally
  best.}
\item{null_rank}{The threshold is the permuted score of this rank.}
\item{admit}{Features that \code{"adaptive"} or \code{"gc-ss"} admits in each round.}
\item{max_features, max_rounds}{Caps on the model's size and on the rounds of screening.}
\item{look_ahead}{How many features below the threshold are tried before the search gives up.}
\item{conditional}{\code{"studentised"}, or \code{"raw"} for the paper's score.}
\item{penalty, concavity, l1_ratio}{\code{"scad"}, \code{"mcp"}, \code{"lasso"} or \code{"enet"}, in
  either case; the concavity of SCAD (3.7) or MCP (3); and glmnet's \code{alpha} (0.5).}
\item{tune, ebic_gamma, tune_folds}{What chooses \eqn{\lambda}{lambda}: \code{"ebic"} (the default)
  with this \eqn{\gamma}{gamma}, \code{"bic"}, \code{"aic"}, or \code{"cv"} with this many folds.}
\item{family, variant, dispersion}{For \code{"isis"}: \code{"gaussian"}, \code{"binomial"},
  \code{"poisson"}, \code{"cox"} or \code{"multinomial"}, by default from \code{y};
  \code{"vanilla"}, \code{"permutation"}, \code{"aggr"} or \code{"cons"}; and a known dispersion.}
\item{...}{Any other option of the Python function, by name.}
\item{response, seed, n_jobs, memory, progress}{As for \code{\link{screen_features}}.}
}
\value{
A list of class \code{pyscreen_fit}. Its main parts are:
\item{selected, selected_names}{The chosen columns, in column order.}
\item{terms}{A data frame with each term's label, kind and evidence.}
\item{coef, given_coef}{The weight in the index of every column of \code{x}, in its units, and of each
  covariate; for unordered classes, with a column for each. In every fit, Cox's included, a
  positive one goes with a higher \code{y} or a longer life.}
\item{stand_ins}{For each chosen feature, the positions of those that could take its place, with
  their shares.}
\item{performance}{With \code{goal = "predict"}, the out-of-fold \code{concordance} and more.}
\item{duplicates}{The positions of each chosen feature's near-duplicates.}
\item{history, stopped}{What each round admitted and dropped, and why the search ended.}
}
\seealso{\code{\link{predict.pyscreen_fit}}, \code{\link{coef.pyscreen_fit}},
\code{\link{tidy.pyscreen_fit}}, \code{\link{plot.pyscreen_fit}},
\code{\link{cross_validate_selection}}}
\examples{
set.seed(1)
x <- matrix(rnorm(200 * 1000), 200)
y <- x[, 1] + x[, 2]^2 + x[, 3] * x[, 4] + rnorm(200, sd = 0.3)
select_features(x, y)
select_features(mpg ~ ., mtcars, goal = "predict", max_features = 3)
}
