\name{associate_features}
\alias{associate_features}
\title{Test every feature against every response}
\description{
For eQTLs and networks. A pair's p-value is the one that \code{\link{screen_features}} gives, and
no matrix of all the pairs is ever held.
}
\usage{
associate_features(x, y = NULL, method = "omnibus", fdr = NULL, keep = NULL,
    given = NULL, groups = NULL, within = NULL, feature_loci = NULL,
    response_loci = NULL, ...)
}
\arguments{
\item{x}{The features: see \link{pyscreenr}.}
\item{y}{The responses, in any form that \code{x} may take, or names of columns of \code{x}. Without
  any, this is the network of \code{x}.}
\item{method}{\code{"omnibus"}, \code{"xi"}, \code{"spearman"} or \code{"pearson"}.}
\item{fdr, keep}{Keep the pairs whose q-value, over all pairs, is at most \code{fdr}, and at most
  \code{keep} of them. With neither, \code{fdr} is 0.05.}
\item{within}{Test only the pairs that are at most this far apart on one chromosome.}
\item{feature_loci, response_loci}{For \code{within}, data frames with each column's
  \code{chromosome} and \code{position}. Responses may have a \code{start} and an \code{end}.}
\item{given, groups}{Covariates, and labels of related rows, as in \code{\link{screen_features}}.}
\item{...}{Any other option of the Python function, such as \code{n_jobs}, by name.}
}
\value{
A list with, for each kept pair, the positions of its \code{features} and \code{responses}, and its
\code{effects}, \code{pvalues} and \code{qvalues}. \code{best} and \code{best_table} have each
response's best feature, with a p-value that allows for the search. It has \code{plot} and the
methods of \link[=summary.pyscreen_result]{every result}.
}
\examples{
set.seed(1)
x <- matrix(rbinom(200 * 500, 2, 0.3), 200)
y <- x[, 1:20] + rnorm(200 * 20)
found <- associate_features(x, y)
found
plot(found)
}
