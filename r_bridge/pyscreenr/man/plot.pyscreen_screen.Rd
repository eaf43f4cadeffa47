\name{plot.pyscreen_screen}
\alias{plot.pyscreen_screen}
\alias{plot.pyscreen_fit}
\alias{plot.pyscreen_resampling}
\alias{plot.pyscreen_pairs}
\alias{plot.pyscreen_markers}
\title{Plot a result}
\description{Base graphics, which stay quick at a million features. Pairs give a heat map, and
markers a dot plot.}
\usage{
\method{plot}{pyscreen_screen}(x, type = c("scores", "manhattan", "qq",
    "features", "bandit", "volcano"), chromosome = NULL, position = NULL,
    data = NULL, response = NULL, top = 6, ...)
\method{plot}{pyscreen_fit}(x, type = c("coefficients", "path", "terms",
    "calibration", "sizes", "survival"), level = 0.95, top = NULL, ...)
\method{plot}{pyscreen_resampling}(x, top = 20, ...)
\method{plot}{pyscreen_pairs}(x, top = 25, ...)
\method{plot}{pyscreen_markers}(x, top = 3, ...)
}
\arguments{
\item{x}{A result.}
\item{type}{For a screen: ranked scores, with a line at the lowest that was kept; p-values along
  the columns; their Q-Q plot; the response against each of the best features; the survivors of
  each bandit round; or p-values against effects. For a fit: standardised coefficients with
  intervals; the last penalised path; or each curve, factor and product. With
  \code{goal = "predict"}, on held-out rows: observed against predicted; the C-index against the
  number of features; or survival by risk group.}
\item{chromosome, position}{For \code{"manhattan"}, a value for each column.}
\item{data, response}{For \code{"features"}, the \code{x} and \code{y} that were screened.}
\item{top}{How many features or terms to show; for markers, of each class.}
\item{level}{The confidence level.}
\item{...}{Graphical parameters for the frame, such as \code{main} and \code{xlim}.}
}
\value{\code{x}, invisibly.}
\examples{
set.seed(1)
x <- matrix(rnorm(200 * 1000), 200)
y <- x[, 1] - x[, 2] + x[, 3]^2 + rnorm(200, sd = 0.5)
result <- screen_features(x, y, fdr = 0.05)
plot(result)
plot(result, "manhattan", chromosome = rep(1:5, each = 200))
plot(result, "features", data = x, response = y)
plot(result, "volcano")
plot(select_features(x, y), "terms")
}
