\name{screen_interactions}
\alias{screen_interactions}
\title{Find pairs of features that interact}
\description{
Tests each pair's product beyond the covariates, the two features' own curves, and every feature
that matters by itself.
}
\usage{
screen_interactions(x, y = NULL, fdr = 0.05, keep = NULL, given = NULL,
    groups = NULL, serial = FALSE, ..., data = NULL)
}
\arguments{
\item{x, y, data}{Features and a response, or a formula and its data: see \link{pyscreenr}.}
\item{fdr}{Keep the pairs whose q-value, over all pairs, is at most this; \code{NULL} for no limit.}
\item{keep}{Keep at most this many pairs.}
\item{serial}{The rows are in time order.}
\item{given, groups}{Covariates, and labels of related rows, as in \code{\link{screen_features}}.}
\item{...}{Any other option of the Python function, such as \code{n_jobs}, by name.}
}
\value{
A list with the kept \code{pairs}, as a matrix of two columns of positions, best first, and their
\code{effects}, \code{pvalues} and \code{qvalues}. It has \code{plot} and the methods of
\link[=summary.pyscreen_result]{every result}.
}
\examples{
set.seed(1)
x <- matrix(rnorm(300 * 100), 300)
screen_interactions(x, x[, 1] + x[, 2] * x[, 3] + rnorm(300))
}
