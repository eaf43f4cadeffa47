\name{find_markers}
\alias{find_markers}
\alias{summary.pyscreen_markers}
\title{Find the features that mark each class}
\description{
Compares each class with the rest, or with a reference, by Wilcoxon's rank-sum test.
}
\usage{
find_markers(x, classes, reference = NULL, given = NULL, groups = NULL,
    scale = NULL, ...)
\method{summary}{pyscreen_markers}(object, top = 3, ...)
}
\arguments{
\item{x}{The features, with a row for each sample: transpose a matrix of genes by cells.}
\item{classes}{Each row's class, or the name of a column of \code{x}.}
\item{reference}{A class with which to compare each other one.}
\item{scale}{What \code{x} holds, for the fold changes alone: \code{"linear"} (the default),
  \code{"log1p"} or \code{"log2"}.}
\item{object, top}{A result, and how many markers of each class to show.}
\item{given, groups}{Covariates, and labels of related rows, as in \code{\link{screen_features}}.}
\item{...}{Any other option of the Python function, such as \code{n_jobs}, by name.}
}
\value{
A list of matrices with a row for each class and a column for each feature: \code{auc},
\code{log_fold_changes}, the shares of non-zeros \code{shares_in} and \code{shares_out},
\code{pvalues} and \code{qvalues}. \code{as.data.frame} has them all, with each class's best first.
}
\examples{
marks <- find_markers(iris, "Species")
marks$auc[, 1:4]
plot(marks, top = 2)
}
