select_features <- function(x, y = NULL, method = "adaptive", given = NULL, response = "auto",
                            start = NULL, start_best = 0, null_rank = 1, admit = 1,
                            max_features = NULL, max_rounds = NULL, look_ahead = 3,
                            conditional = "studentised", penalty = "scad", concavity = NULL,
                            tune = NULL, tune_folds = 5, family = NULL, variant = "vanilla",
                            dispersion = NULL, seed = NULL, n_jobs = NULL, memory = NULL,
                            progress = FALSE, data = NULL, ...) {
  fit <- find_result("select", own_arguments(...), "pyscreen_fit")
  fit$coef <- by_row(fit$coef, fit[["names"]], fit$classes)
  fit$given_coef <- by_row(fit$given_coef, fit$given_names, fit$classes)
  for (field in intersect(c("fitted", "residuals"), names(fit))) {
    fit[[field]] <- by_row(fit[[field]], attr(fit, "rows"), fit$classes)
  }
  names(fit$duplicates) <- fit$selected_names
  if (length(fit$stand_ins)) names(fit$stand_ins) <- fit$selected_names
  attr(fit, "rows") <- NULL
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

predict.pyscreen_fit <- function(object, newdata, given = NULL, type = "index", times = NULL,
                                 level = NULL, ...) {
  if (missing(newdata)) refuse("a fit holds no data; pass the rows to predict as newdata")
  # Of a data frame, only the columns that the fit reads need be fit to send.
  unread <- if (!is.null(object[["names"]]) && is.data.frame(newdata)) {
    which(!column_names(newdata) %in% c(object$selected_names, object$given_columns))
  }
  arguments <- list(
    X = send_features(newdata, "newdata", as.integer(unread)),
    given = if (!is.null(given)) send_covariates(given, newdata)
  )
  options <- send_options(list(type = type, times = times, level = level))
  values <- python("predict", c(arguments, options), "newdata", object)
  if (type == "class") values <- factor(values, object$classes)
  by_row(values, row_labels(newdata), switch(type,
    survival = times, interval = c("lower", "upper"), object$classes
  ))
}

by_row <- function(values, rows, columns) {
  if (is.matrix(values)) dimnames(values) <- list(rows, columns) else names(values) <- rows
  values
}
