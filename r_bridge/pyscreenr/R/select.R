select_features <- function(x, y = NULL, method = "gc-ss", given = NULL, response = "auto",
                            start = NULL, start_best = 0, null_rank = 1, admit = 1,
                            max_features = NULL, max_rounds = NULL, look_ahead = 3,
                            conditional = "studentised", penalty = "scad", concavity = NULL,
                            tune = NULL, tune_folds = 5, family = NULL, variant = "vanilla",
                            dispersion = NULL, seed = NULL, n_jobs = NULL, memory = NULL,
                            progress = FALSE, data = NULL, ...) {
  fit <- find_result("select", own_arguments(...), "pyscreen_fit", "coef")
  names(fit$given_coef) <- fit$given_names
  names(fit$duplicates) <- fit$selected_names
  fit
}

as.data.frame.pyscreen_fit <- function(x, row.names = NULL, optional = FALSE, level = 0.95, ...) {
  table <- if (identical(level, 0.95)) upgraded(x)$table else list2DF(at_level("table", x, level))
  as.data.frame(table, row.names = row.names)
}

at_level <- function(method, fit, level) python(method, send_options(list(level = level)), fit = fit)

summary.pyscreen_fit <- function(object, level = 0.95, ...) {
  report <- if (identical(level, 0.95)) upgraded(object) else at_level("summary", object, level)
  as_report(report, list2DF(report$shown))
}

coef.pyscreen_fit <- function(object, standardised = FALSE, ...) {
  table <- object$table
  values <- stats::setNames(if (standardised) table$estimate else table$coef, table$feature)
  has_intercept <- any(object$settings$family != "cox") && !standardised
  c(if (has_intercept) c(`(Intercept)` = object$intercept), values)
}

confint.pyscreen_fit <- function(object, parm, level = 0.95, ...) {
  table <- as.data.frame(object, level = level)
  bounds <- cbind(table$lower, table$upper)
  tails <- paste(signif(100 * c(1 - level, 1 + level) / 2, 4), "%")
  dimnames(bounds) <- list(feature = table$feature, standardised = tails)
  if (missing(parm)) bounds else bounds[parm, , drop = FALSE]
}

predict.pyscreen_fit <- function(object, newdata, given = NULL, type = "index", ...) {
  if (missing(newdata)) refuse("a fit holds no data; pass the rows to predict as newdata")
  # Of a data frame, only the columns that the fit reads need be fit to send.
  unread <- if (!is.null(object[["names"]]) && is.data.frame(newdata)) {
    which(!column_names(newdata) %in% c(object$selected_names, object$given_columns))
  }
  arguments <- list(
    X = send_features(newdata, "newdata", as.integer(unread)),
    given = if (!is.null(given)) send_covariates(given, newdata)
  )
  index <- python("predict", c(arguments, send_options(list(type = type))), "newdata", object)
  stats::setNames(index, row_labels(newdata))
}
