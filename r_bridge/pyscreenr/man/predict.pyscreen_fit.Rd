\name{predict.pyscreen_fit}
\alias{predict.pyscreen_fit}
\alias{fitted.pyscreen_fit}
\alias{residuals.pyscreen_fit}
\title{Predictions, fitted values and residuals}
\description{
An index becomes a prediction of the response through a monotone link.
}
\usage{
\method{predict}{pyscreen_fit}(object, newdata, given = NULL, type = "index",
    times = NULL, level = NULL, ...)
\method{fitted}{pyscreen_fit}(object, ...)
\method{residuals}{pyscreen_fit}(object, ...)
}
\arguments{
\item{object}{From \code{\link{select_features}}.}
\item{newdata}{New rows. Columns are matched by name where both sides have names.}
\item{given}{The covariates of the new rows, if the fit had them as values.}
\item{type}{\code{"index"} is higher for a higher response or a longer life, and \code{"risk"} is its
  negative. \code{"response"} is the mean in the response's units, the chance of the high class, or
  the mean lifetime up to the end of follow-up. \code{"interval"} bounds a new response.
  \code{"class"} is the likeliest class, \code{"probability"} the chance of each, and
  \code{"survival"} the chance to outlive each of \code{times}.}
\item{times}{For \code{"survival"}.}
\item{level}{The share of new rows that \code{"interval"} is to cover: 0.9 by default.}
\item{...}{Not used.}
}
\value{
A value for each row, or a matrix with a column for each class, time or end of an interval.
\code{fitted} is the \code{"response"} of the fit's own rows, or for more than two classes their
\code{"probability"}. \code{residuals} is the response, or its indicators, less that; for a censored
one it gives martingale residuals. It is \code{NA} where the response is.
}
\examples{
set.seed(1)
x <- matrix(rnorm(300 * 500), 300)
y <- x[, 1] - x[, 2] + rnorm(300)
fit <- select_features(x[1:200, ], y[1:200])
c_index(predict(fit, x[201:300, ]), y[201:300])
predict(fit, x[201:203, ], type = "interval")
sd(residuals(fit))
}
