\name{summary.pyscreen_result}
\alias{summary.pyscreen_result}
\alias{as.data.frame.pyscreen_result}
\alias{nobs.pyscreen_result}
\alias{update.pyscreen_result}
\alias{getCall.pyscreen_result}
\title{What every result has}
\description{
A report, a table, the number of rows that were used, and the call, which can be run again.
}
\usage{
\method{summary}{pyscreen_result}(object, top = 10, ...)
\method{as.data.frame}{pyscreen_result}(x, row.names = NULL, optional = FALSE,
    ...)
\method{nobs}{pyscreen_result}(object, ...)
\method{update}{pyscreen_result}(object, formula., ..., evaluate = TRUE)
\method{getCall}{pyscreen_result}(x, ...)
}
\arguments{
\item{object, x}{A result.}
\item{top}{How many findings to show.}
\item{formula.}{Changes to the formula of the call, as in \code{. ~ . - id}.}
\item{evaluate}{Run the new call, or else return it.}
\item{row.names, optional}{As for the generic.}
\item{...}{For \code{update}, the arguments to change.}
}
\value{
\code{summary} gives a list of a \code{heading}, a \code{table} and \code{notes}.
}
\examples{
result <- screen_features(mpg ~ ., mtcars)
summary(result, top = 3)
update(result, . ~ . - wt, keep = 2)$selected_names
}
