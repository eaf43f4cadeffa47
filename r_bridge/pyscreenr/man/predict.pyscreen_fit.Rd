\name{predict.pyscreen_fit}
\alias{predict.pyscreen_fit}
\alias{coef.pyscreen_fit}
\alias{confint.pyscreen_fit}
\alias{summary.pyscreen_fit}
\alias{as.data.frame.pyscreen_fit}
\title{Predictions, coefficients and intervals of a fit}
\description{
Tests and intervals are those of the \emph{standardised} coefficients of an unpenalised refit, and
take the selected set as given.
}
\usage{
\method{predict}{pyscreen_fit}(object, newdata, given = NULL, type = "index", ...)
\method{coef}{pyscreen_fit}(object, standardised = FALSE, ...)
\method{confint}{pyscreen_fit}(object, parm, level = 0.95, ...)
\method{summary}{pyscreen_fit}(object, level = 0.95, ...)
\method{as.data.frame}{pyscreen_fit}(x, row.names = NULL, optional = FALSE, level = 0.95, ...)
}
\arguments{
\item{object, x}{From \code{\link{select_features}}.}
\item{newdata}{New rows. Columns are matched by name where both sides have names.}
\item{given}{The covariates of the new rows, if the fit had them as values.}
\item{type}{\code{"index"} is higher for a higher response or a longer life; \code{"risk"} is its
  negative.}
\item{standardised}{Give the estimates that \code{confint} is about, not those in the units of the
  data.}
\item{parm}{Rows of the result, by name or number.}
\item{level}{The confidence level.}
\item{row.names, optional, ...}{As for the generics.}
}
\value{
\code{predict} gives a number for each row. The others have an entry for each selected feature and
then for each covariate; \code{coef} starts with the intercept if the model has one.
}
\examples{
set.seed(1)
x <- matrix(rnorm(300 * 500), 300)
y <- x[, 1] - x[, 2] + rnorm(300)
fit <- select_features(x[1:200, ], y[1:200])
cbind(estimate = coef(fit, standardised = TRUE), confint(fit))
c_index(predict(fit, x[201:300, ]), y[201:300])
}
