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
\item{x}{A vector, or anything that \code{\link{screen_features}} takes.}
\item{y}{The response.}
\item{test}{\code{"asymptotic"} for Chatterjee's normal limit, as in package XICOR. It allows for
  ties in \code{y} only; \code{\link{screen_features}} has p-values that hold under any ties.}
\item{n_jobs}{Threads; by default, every core that the process may use.}
}
\value{A number for each column; with \code{test}, a list of \code{statistic}, \code{sd} and
\code{pvalue}.}
\examples{
x <- seq(0, 20, length.out = 200)
xi(x, sin(x))
xi(mtcars[c("wt", "qsec")], mtcars$mpg, test = "asymptotic")
}
