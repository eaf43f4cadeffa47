\name{tidy.pyscreen_fit}
\alias{tidy.pyscreen_fit}
\alias{tidy.pyscreen_result}
\alias{glance.pyscreen_fit}
\alias{glance.pyscreen_cross_validation}
\alias{augment.pyscreen_fit}
\title{Tidiers for broom}
\description{
Methods for the verbs of package \pkg{broom}, which come from \pkg{generics}.
}
\usage{
\method{tidy}{pyscreen_fit}(x, conf.int = FALSE, conf.level = 0.95,
    standardised = x$format_version == 1, ...)
\method{tidy}{pyscreen_result}(x, ...)
\method{glance}{pyscreen_fit}(x, ...)
\method{glance}{pyscreen_cross_validation}(x, ...)
\method{augment}{pyscreen_fit}(x, data = NULL, newdata = NULL,
    type.predict = NULL, ...)
}
\arguments{
\item{x}{A result.}
\item{conf.int, conf.level, standardised}{Whether to add intervals, their level, and their scale: see
  \code{\link{coef.pyscreen_fit}}.}
\item{data, newdata}{The rows that were fitted, or new ones.}
\item{type.predict, ...}{For \code{\link{predict.pyscreen_fit}}.}
}
\value{
A tibble, or without that package a data frame. \code{tidy} has a row for each term or finding, and
\code{glance} one row. \code{augment} adds \code{.fitted}, and to the fit's own rows \code{.resid}.
}
\examples{
if (requireNamespace("generics")) {
  fit <- select_features(mpg ~ ., mtcars)
  print(generics::tidy(fit, conf.int = TRUE))
  generics::augment(fit, mtcars)
}
}
