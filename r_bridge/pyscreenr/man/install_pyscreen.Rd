\name{install_pyscreen}
\alias{install_pyscreen}
\title{Connect to Python}
\description{
Installs the Python package into the virtual environment \code{"r-pyscreen"}, where this and every
later R session finds it. Building it takes Python 3.14 or later, a C compiler and a few minutes.
}
\usage{
install_pyscreen(source, ...)
}
\arguments{
\item{source}{The folder of pyscreen's source, a wheel of it, or a URL that starts with
  \code{"git+"}.}
\item{...}{For \code{reticulate::virtualenv_create}, such as \code{python}.}
}
\details{
To use a Python that already has pyscreen, set the environment variable \code{RETICULATE_PYTHON} to
it instead, or call \code{reticulate::use_python}, before the first call.
}
\value{The path of the environment's Python, invisibly.}
\examples{
\dontrun{
install_pyscreen("path/to/pyscreen")
}
}
