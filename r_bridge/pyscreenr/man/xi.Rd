\name{xi}
\alias{xi}
\title{Chatterjee's coefficient}
\description{
Near 0 if \code{x} and \code{y} are independent, and near 1 if \code{y} is a function of \code{x}.
Ties in \code{x} are averaged exactly, so the value depends on neither a seed nor the rows' order.
}
\usage{
xi(x, y, test = NULL, n_jobs = NULL)
}
\arguments{
\item{x, y}{A vector, or anything that \code{\link{screen_features}} takes as \code{x}. The order
  matters: genes that cycle show in \code{xi(time, genes)}.}
\item{test}{\code{"permutation"} holds under any ties. \code{"asymptotic"} is Chatterjee's normal
  limit, as in package XICOR, which is far too liberal when \code{y} has a rare value.}
\item{n_jobs}{Threads; by default, every core that the process may use.}
}
\value{A number for each column of \code{x} and each of \code{y}, as a matrix if both have several;
with \code{test}, a list of \code{statistic}, \code{sd} and
\code{pvalue}.}
\examples{
x <- seq(0, 20, length.out = 200)
xi(x, sin(x))
xi(mtcars[c("wt", "qsec")], mtcars$mpg, test = "permutation")
}
