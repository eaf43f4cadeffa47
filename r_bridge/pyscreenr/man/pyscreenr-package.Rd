\name{pyscreenr-package}
\alias{pyscreenr}
\alias{pyscreenr-package}
\title{Model-free feature screening and variable selection}
\description{
Finds the few features that matter among very many. \code{\link{screen_features}} scores them one
at a time, and \code{\link{select_features}} chooses those that matter together.
\code{\link{screen_interactions}} tests pairs of features, \code{\link{associate_features}} many
responses, and \code{\link{find_markers}} each class. The work is done in Python: run
\code{\link{install_pyscreen}} once first. \code{vignette("pyscreenr")} has a tour.
}
\section{Data}{
\describe{
\item{\code{x}}{A numeric or logical matrix, a sparse matrix of package \pkg{Matrix} or a data
  frame, with a row for each sample. \code{NA} marks a missing cell. Factors and strings are
  classes, and ordered factors count in the order of their levels. Dates and durations count in
  days. Each column of a matrix in a data frame is a feature. Matrices, \code{dgCMatrix} and
  the numbers of a data frame are read in place.}
\item{\code{y}}{Numbers, logicals, strings, a factor, an ordered factor, a right-censored
  \code{Surv}, or the name of a column of \code{x}. Of two classes, the later level is high. Rows
  where it is \code{NA} are left out. Rows pair by position; it is an error if \code{y} has the row
  names of \code{x} in another order.}
\item{A formula}{In place of \code{x}, with \code{data}, or after it in a pipe. Its left side is any expression, such as
  \code{Surv(time, status)}. Its right side adds and removes columns, as in \code{. - id}, and
  cannot transform them. Positions in the result are those of the columns of \code{data}.}
\item{\code{given}}{Names or positions of columns of \code{x}; or values, as a vector, factor,
  matrix or data frame with a row for each sample.}
}
}
\section{Results and errors}{
Results are plain lists, with positions that count from 1. They survive \code{saveRDS}, and print
and plot without Python. Unnamed columns are called \code{V1}, \code{V2} and so on. Errors have the
class \code{pyscreen_error}, with their \code{argument}, \code{column} and \code{row} where those are
known, and warnings \code{pyscreen_warning}.
}
\keyword{package}
