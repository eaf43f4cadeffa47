\name{coef.pyscreen_fit}
\alias{coef.pyscreen_fit}
\alias{confint.pyscreen_fit}
\alias{vcov.pyscreen_fit}
\alias{summary.pyscreen_fit}
\alias{as.data.frame.pyscreen_fit}
\alias{formula.pyscreen_fit}
\title{Coefficients, intervals and the formula of a fit}
\description{
\code{coef}, \code{confint} and \code{vcov} are on one scale: the change, for one unit of a feature,
in the response's normal scores, in Cox's model if it is censored, or in the linear predictor of
\code{"isis"}. A positive coefficient goes with a longer life. The intervals allow for the search,
and \code{vcov} does not. A fit with \code{goal = "predict"} has neither.
}
\usage{
\method{coef}{pyscreen_fit}(object, standardised = FALSE, ...)
\method{confint}{pyscreen_fit}(object, parm, level = 0.95,
    standardised = object$format_version == 1, ...)
\method{vcov}{pyscreen_fit}(object, standardised = FALSE, ...)
\method{summary}{pyscreen_fit}(object, level = 0.95, top = NULL, ...)
\method{as.data.frame}{pyscreen_fit}(x, row.names = NULL, optional = FALSE,
    level = 0.95, ...)
\method{formula}{pyscreen_fit}(x, ...)
}
\arguments{
\item{object, x}{From \code{\link{select_features}}.}
\item{standardised}{For one standard deviation of each feature, in place of one unit.}
\item{parm}{Rows of the result, by name or number.}
\item{level}{The confidence level.}
\item{top}{How many terms to show: all, or 10 with \code{goal = "predict"}.}
\item{row.names, optional, ...}{As for the generics.}
}
\details{
For a curve, a factor or a term of unordered classes, the estimate is the standard deviation of what
the term contributes. The coefficients of \code{"isis"} are the penalised ones, and its intercept is
not tested. With \code{goal = "predict"} nothing is tested, and \code{coef} gives the weights of the
index. Every fit has those as \code{fit$coef}.

A fit that pyscreenr 0.1.0 saved has intervals only if it is of \code{"isis"}, and they are
standardised.
}
\value{
An entry for each term and then for each covariate, after the intercept if the model has one.
\code{formula} has the selected features and the covariates, for a refit by \code{lm} or
\code{coxph}.
}
\examples{
set.seed(1)
x <- matrix(rnorm(300 * 500), 300)
y <- x[, 1] - x[, 2] + rnorm(300)
fit <- select_features(y ~ ., data.frame(x, y))
cbind(estimate = coef(fit), confint(fit))
formula(fit)
}
