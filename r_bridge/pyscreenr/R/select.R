select_features <- function(x, y = NULL, method = "adaptive", given = NULL, response = "auto",
                            start = NULL, start_best = 0, null_rank = 1, admit = 1,
                            max_features = NULL, max_rounds = NULL, look_ahead = 3,
                            conditional = "studentised", penalty = "scad", concavity = NULL,
                            tune = NULL, tune_folds = 5, family = NULL, variant = "vanilla",
                            dispersion = NULL, seed = NULL, n_jobs = NULL, memory = NULL,
                            progress = FALSE, data = NULL, goal = "explain", interactions = "auto",
                            l1_ratio = NULL, ebic_gamma = 1, groups = NULL, serial = FALSE, ...) {
  arguments <- own_arguments(...)
  problem <- problem_of(arguments)
  fit <- find_result("select", arguments, "pyscreen_fit", problem = problem)
  fit$coef <- by_row(fit$coef, fit[["names"]], fit$classes)
  fit$given_coef <- by_row(fit$given_coef, fit$given_names, fit$classes)
  fit$terms <- list2DF(fit$terms)
  for (field in c("duplicates", "stand_ins")) {
    if (length(fit[[field]])) names(fit[[field]]) <- fit$selected_names
  }
  # For fitted() and residuals().
  if (!is.null(fit$index)) fit$index <- by_row(fit$index, row_labels(problem$x), fit$classes)
  fit$y <- if (is_name(problem$y)) column_of(problem$x, problem$y) else problem$y
  fit
}

as.data.frame.pyscreen_fit <- function(x, row.names = NULL, optional = FALSE, level = 0.95, ...) {
  table <- if (identical(level, 0.95)) upgraded(x)$table else list2DF(at_level("table", x, level))
  as.data.frame(table, row.names = row.names)
}

at_level <- function(method, fit, level) python(method, send_options(list(level = level)), fit = fit)

summary.pyscreen_fit <- function(object, level = 0.95, top = NULL, ...) {
  predicts <- !is.null(object$performance) # then it has no intervals, and may have many terms
  report <- if (identical(level, 0.95) || predicts) upgraded(object) else at_level("summary", object, level)
  shown <- list2DF(report$shown)
  if (!is.null(object$tests) && object$method != "isis" && nrow(shown)) {
    report$notes <- c(report$notes, "The column coef weights the index; coef() is estimate per unit of x.")
  }
  as_report(report, utils::head(shown, c(top, if (predicts) 10, Inf)[1]), nrow(shown))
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
  if (type == "class" && is.character(values)) values <- factor(values, object$classes)
  by_row(values, row_labels(newdata), switch(type,
    survival = times, interval = c("lower", "upper"), object$classes
  ))
}

by_row <- function(values, rows, columns) {
  if (is.matrix(values)) dimnames(values) <- list(rows, columns) else names(values) <- rows
  values
}
