# Measures of dependence on their own.

xi <- function(x, y, test = NULL, n_jobs = NULL) {
  many <- NCOL(y) > 1 && !inherits(y, "Surv")
  if (many) require_same_order(y, x, "y")
  arguments <- list(x = send_features(x), y = if (many) send_features(y, "y") else send_by_row(y, x, "y"))
  value <- python("xi", c(arguments, send_options(list(test = test, n_jobs = n_jobs))))
  named <- function(values) {
    if (!many) return(by_column(values, x))
    if (is.null(dim(x))) by_column(c(values), y) else by_row(values, column_names(x), column_names(y))
  }
  if (is.list(value)) lapply(value, named) else named(value)
}

c_index <- function(score, y, reverse = FALSE) {
  arguments <- list(score = send_features(score, "score"), y = send_by_row(y, score, "y"))
  by_column(python("concordance", c(arguments, send_options(list(reverse = reverse)))), score)
}

smoothed_c_index <- function(z, y, h) {
  arguments <- list(z = send_features(z, "z"), y = send_by_row(y, z, "y"))
  value <- python("smoothed_concordance", c(arguments, send_options(list(h = h))))
  stats::setNames(value, c("value", "gradient"))
}

by_column <- function(values, x) {
  if (length(values) == length(column_names(x))) names(values) <- column_names(x)
  values
}
