\name{screen_features}
\alias{screen_features}
\alias{as.data.frame.pyscreen_screen}
\title{Score each feature and keep the best}
\description{
Scores each column against the response, on the rows in which it is observed. The rules
\code{keep}, \code{fdr}, \code{threshold} and \code{permutations} intersect. Rows are taken as
independent unless \code{groups}, \code{serial} or \code{kinship} says otherwise. With no rule,
\eqn{n / \log n}{n / log(n)} features are kept.
}
\usage{
screen_features(x, y = NULL, method = "omnibus", keep = NULL, fdr = NULL,
    fdr_method = "bh", threshold = NULL, permutations = NULL, null_rank = 1,
    null_quantile = 0.5, max_correlation = NULL, genomic_control = FALSE,
    given = NULL, response = "auto", bandit = FALSE, bandit_alpha = 0.35,
    bandit_eta = 1.4, bandit_schedule = "adaptive", seed = NULL, n_jobs = NULL,
    memory = NULL, progress = FALSE, data = NULL, missingness = NULL,
    groups = NULL, serial = FALSE, kinship = NULL, window = NULL, ...)
\method{as.data.frame}{pyscreen_screen}(x, row.names = NULL, optional = FALSE,
    ...)
}
\arguments{
\item{x, y, data}{Features and a response, or a formula and its data: see \link{pyscreenr}. For
  \code{as.data.frame}, \code{x} is a result.}
\item{method}{\code{"omnibus"} finds monotone, curved and irregular dependence, and changes in
  spread. The others are \code{"xi"} and \code{"cr-sis"} (Chatterjee's correlation),
  \code{"concordance"} (C-SS), \code{"pearson"} (SIS), \code{"spearman"}, \code{"dcor"}
  (DC-SIS) and, for very few rows, \code{"moderated"}: a t test with variances shrunk across
  features.}
\item{keep}{Keep at most this many features.}
\item{fdr, fdr_method}{Keep those whose q-value is at most \code{fdr}, by Benjamini and Hochberg
  (\code{"bh"}) or Benjamini and Yekutieli (\code{"by"}).}
\item{threshold}{Keep those whose score is at least this.}
\item{permutations, null_rank, null_quantile}{Shuffle \code{y} this many times, take the score of
  this rank from each shuffle, and keep the features that beat this quantile of them.}
\item{max_correlation}{Skip a feature whose absolute correlation with a better, kept one is higher.}
\item{window}{Apply \code{max_correlation} only to features at most this many columns apart.}
\item{groups}{A label for each row, or the name of a column, if rows come from the same donor,
  family or cage.}
\item{serial}{The rows are in time order, within each of the \code{groups} if there are any.}
\item{kinship}{For relatives: their kinship matrix, or \code{TRUE} to estimate it from \code{x}.}
\item{missingness}{\code{"test"}, the default, lets the omnibus also test whether a cell's being
  missing depends on \code{y}. \code{"ignore"} does not.}
\item{genomic_control}{Divide the test statistics by their inflation factor.}
\item{given}{Covariates to condition on.}
\item{response}{How to read \code{y}: \code{"auto"}, \code{"ordered"} or \code{"classes"}.}
\item{bandit}{Drop weak features on growing subsamples of the rows.}
\item{bandit_alpha, bandit_eta}{A larger alpha starts from fewer rows, which is faster and riskier.
  It is divided by eta after each round.}
\item{bandit_schedule}{\code{"adaptive"} stops halving once one exact pass is cheaper;
  \code{"paper"} plays every round.}
\item{seed}{By default it is drawn from R's generator, so that \code{set.seed} governs it.}
\item{n_jobs}{Threads; by default, every core that the process may use.}
\item{memory}{How much of \code{x} may be copied at a time, in bytes or as in \code{"512MB"}.}
\item{progress}{Show a progress bar.}
\item{row.names, optional}{As for the generic.}
\item{...}{Any other option of the Python function, by name.}
}
\value{
A list of class \code{pyscreen_screen}. Its main parts are:
\item{selected, selected_names}{The kept columns, best first.}
\item{ranking}{Every column's position, best first.}
\item{scores, pvalues, log_pvalues, qvalues, n_observed}{One for each column, in column order.}
\item{effects}{The method's signed correlation, partial under \code{given}.}
\item{slopes, slope_errors, auc}{For \code{"pearson"} and \code{"moderated"}, in the units of the
  data; and the AUC, for two classes.}
\item{inflation}{Of the test statistics: near 1 when most features are noise.}
\item{settings}{The options, with the seed that was used.}

\code{as.data.frame} gives a row for each feature, best first.
}
\seealso{\code{\link{summary.pyscreen_result}}, \code{\link{plot.pyscreen_screen}}, \code{\link{select_features}}}
\examples{
set.seed(1)
x <- matrix(rnorm(200 * 1000), 200)
y <- x[, 3]^2 + x[, 7] + rnorm(200, sd = 0.5)
result <- screen_features(x, y, fdr = 0.05)
result
result$selected

screen_features(mpg ~ . - cyl, data = mtcars, method = "spearman", keep = 3)
}
