# Measures of dependence on their own.

xi <- function(x, y, test = NULL, n_jobs = NULL) {
  options <- send_options(list(test = test, n_jobs = n_jobs))
  value <- python("xi", c(list(x = send_features(x), y = send_by_row(y, x, "y")), options))
  if (is.list(value)) lapply(value, by_column, x) else by_column(value, x)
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
