\name{plot.pyscreen_screen}
\alias{plot.pyscreen_screen}
\alias{plot.pyscreen_fit}
\alias{plot.pyscreen_resampling}
\title{Plot a screen, a fit or selection frequencies}
\description{Base graphics, which stay quick at a million features.}
\usage{
\method{plot}{pyscreen_screen}(x, type = c("scores", "manhattan", "qq", "features", "bandit"),
     chromosome = NULL, position = NULL, data = NULL, response = NULL, top = 6, ...)
\method{plot}{pyscreen_fit}(x, type = c("coefficients", "path"), level = 0.95, ...)
\method{plot}{pyscreen_resampling}(x, top = 20, ...)
}
\arguments{
\item{x}{A result.}
\item{type}{For a screen: ranked scores, with a line at the lowest that was kept; p-values along
  the columns; their Q-Q plot; the response against each of the best features; or the survivors of
  each bandit round. For a fit: standardised coefficients with intervals, or the last penalised path
  with the chosen level.}
\item{chromosome, position}{For \code{"manhattan"}, a value for each column.}
\item{data, response}{For \code{"features"}, the \code{x} and \code{y} that were screened.}
\item{top}{How many features to show.}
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
plot(select_features(x, y))
}
