\name{c_index}
\alias{c_index}
\alias{smoothed_c_index}
\title{The C-index and the smoothed C-statistic}
\description{
\code{c_index} is Harrell's share of comparable pairs that a score puts in the order of the
response; a tie in the score counts half. \code{smoothed_c_index} is
\eqn{\sum I(y_i > y_j) \Phi((z_i - z_j) / h) / (n (n - 1))}{sum(I(y[i] > y[j]) * pnorm((z[i] - z[j]) / h)) / (n (n - 1))}.
}
\usage{
c_index(score, y, reverse = FALSE)
smoothed_c_index(z, y, h)
}
\arguments{
\item{score, z}{Higher for a higher response or a longer life. \code{score} may have many columns.}
\item{y}{An ordered, two-class or \code{Surv} response.}
\item{reverse}{Whether the score is a risk, higher for a shorter life.}
\item{h}{The bandwidth.}
}
\value{\code{c_index} gives a number for each column, and \code{smoothed_c_index} a list of the
\code{value} and its \code{gradient} in \code{z}.}
\examples{
c_index(mtcars$wt, mtcars$mpg, reverse = TRUE)
smoothed_c_index(-mtcars$wt, mtcars$mpg, h = 0.1)$value
}
