# What R users expect of a fitted model, and broom's tidiers.

# The sd of each term's feature, by which its standardised effect is divided. A term of several
# columns has none, and its estimate is the sd of its contribution on either scale.
term_sds <- function(fit, standardised) {
  sds <- if (standardised || is.null(fit$tests)) rep(1, nrow(fit$table)) else fit$tests$sds
  replace(sds, is.na(sds), 1)
}

has_intercept <- function(fit, standardised) {
  !standardised && length(fit$intercept) == 1 && any(fit$settings$family != "cox")
}

coef.pyscreen_fit <- function(object, standardised = FALSE, ...) {
  table <- object$table
  weights <- table[startsWith(names(table), "coef")]
  if (is.null(object$tests) && !standardised && ncol(weights) > 1) {
    return(structure(as.matrix(weights), dimnames = list(table$feature, object$classes)))
  }
  values <- table$estimate / term_sds(object, standardised)
  # A likelihood's weights are on the scale of its tests. Without tests there are only weights.
  if (!standardised && ncol(weights) == 1 && (is.null(object$tests) || object$method == "isis")) {
    values <- ifelse(is.na(weights[[1]]), values, weights[[1]])
  }
  c(if (has_intercept(object, standardised)) c(`(Intercept)` = object$intercept),
    stats::setNames(as.double(values), table$feature))
}

# A row for each entry of coef(). The intercept is not tested.
term_table <- function(fit, level, standardised) {
  table <- as.data.frame(fit, level = level)
  scaled <- table[c("std_error", "lower", "upper")] / term_sds(fit, standardised)
  rows <- c(if (has_intercept(fit, standardised)) NA, seq_len(nrow(table)))
  table <- cbind(table[c("feature", "z", "pvalue")], scaled)[rows, ]
  table$feature[is.na(rows)] <- "(Intercept)"
  table
}

# A fit of format 1 did not keep its features' sds, so its intervals can only be standardised.
confint.pyscreen_fit <- function(object, parm, level = 0.95,
                                 standardised = object$format_version == 1, ...) {
  if (!is.null(object$performance)) {
    refuse("a fit for prediction has no intervals for its weights; use goal = \"explain\" for those, ",
           "or predict(type = \"interval\") for a new y")
  }
  table <- term_table(upgraded(object), level, standardised)
  bounds <- cbind(table$lower, table$upper)
  dimnames(bounds) <- list(table$feature, paste(signif(100 * c(1 - level, 1 + level) / 2, 4), "%"))
  if (missing(parm)) bounds else bounds[parm, , drop = FALSE]
}

vcov.pyscreen_fit <- function(object, standardised = FALSE, ...) {
  if (is.null(object$tests) && nrow(object$table)) {
    refuse("this fit has no covariance: it is for prediction, or an earlier release saved it")
  }
  sds <- term_sds(object, standardised)
  covariance <- if (length(sds)) object$tests$covariance else matrix(0, 0, 0)
  rows <- c(if (has_intercept(object, standardised)) NA, seq_along(sds))
  names <- replace(object$table$feature[rows], is.na(rows), "(Intercept)")
  structure((covariance / outer(sds, sds))[rows, rows, drop = FALSE], dimnames = list(names, names))
}

nobs.pyscreen_result <- function(object, ...) object$n_samples

fitted.pyscreen_fit <- function(object, ...) on_own_rows("fitted", object)

residuals.pyscreen_fit <- function(object, ...) {
  on_own_rows("residuals", object, y = send_by_row(object[["y"]], NULL, "y"))
}

on_own_rows <- function(name, fit, ...) {
  index <- fit[["index"]]
  if (is.null(index)) refuse("this fit did not keep its own rows; use predict(), or fit it again")
  sent <- if (is.matrix(index)) unname(index) else as_array(index)
  by_row(python(name, list(index = sent, ...), fit = fit), row_labels(index), fit$classes)
}

# The selected model, with the covariates that were columns of the data.
formula.pyscreen_fit <- function(x, ...) {
  names <- lapply(unique(c(x$given_columns, x$selected_names)), as.name)
  right <- if (length(names)) Reduce(function(left, name) call("+", left, name), names) else 1
  left <- attr(x, "response")
  stats::as.formula(call("~", if (is.null(left)) quote(y) else left, right), parent.frame())
}

getCall.pyscreen_result <- function(x, ...) attr(x, "call")

update.pyscreen_result <- function(object, formula., ..., evaluate = TRUE) {
  call <- attr(object, "call")
  if (is.null(call)) refuse("this result was saved without its call; call the function again")
  if (!missing(formula.)) {
    slot <- attr(object, "formula_slot")
    if (is.null(slot)) refuse("the call had no formula to update")
    call[[slot]] <- updated_formula(call[[slot]], formula.)
  }
  changes <- match.call(expand.dots = FALSE)$...
  for (name in names(changes)) {
    if (!is.null(changes[[name]]) || name %in% names(call)) call[[name]] <- changes[[name]]
  }
  if (evaluate) eval(call, parent.frame()) else call
}

# As update.formula(), which cannot leave a dot standing for all of the columns.
updated_formula <- function(old, new) {
  filled <- function(side, with) do.call(substitute, list(side, list(. = with)))
  left <- if (length(new) == 3) filled(new[[2]], old[[2]]) else old[[2]]
  call("~", left, filled(new[[length(new)]], call("(", old[[3]])))
}

as_tidy <- function(table) {
  rownames(table) <- NULL
  for (at in which(vapply(table, is.double, NA))) table[[at]][is.nan(table[[at]])] <- NA
  if (requireNamespace("tibble", quietly = TRUE)) tibble::as_tibble(table) else table
}

tidy.pyscreen_result <- function(x, ...) {
  table <- as.data.frame(x)
  brooms <- c(feature = "term", pvalue = "p.value", qvalue = "q.value")
  names(table) <- ifelse(names(table) %in% names(brooms), brooms[names(table)], names(table))
  as_tidy(table)
}

tidy.pyscreen_fit <- function(x, conf.int = FALSE, conf.level = 0.95,
                              standardised = x$format_version == 1, ...) {
  estimates <- coef(x, standardised = standardised)
  if (is.matrix(estimates)) {
    return(as_tidy(data.frame(class = colnames(estimates)[col(estimates)],
                              term = rownames(estimates)[row(estimates)], estimate = c(estimates))))
  }
  table <- term_table(upgraded(x), conf.level, standardised)
  tidied <- data.frame(term = table$feature, estimate = unname(estimates), std.error = table$std_error,
                       statistic = table$z, p.value = table$pvalue)
  as_tidy(if (conf.int) cbind(tidied, conf.low = table$lower, conf.high = table$upper) else tidied)
}

glance.pyscreen_fit <- function(x, ...) {
  as_tidy(data.frame(method = x$method, n.selected = length(x$selected), n.tested = x$n_tested,
                     concordance = x$concordance,
                     cv.concordance = c(x$performance[["concordance"]], NA_real_)[1], nobs = x$n_samples))
}

glance.pyscreen_cross_validation <- function(x, ...) {
  as_tidy(data.frame(method = x$method, concordance = x$concordance, std.error = x$std_error,
                     folds = length(x$sizes), nobs = x$n_samples))
}

augment.pyscreen_fit <- function(x, data = NULL, newdata = NULL, type.predict = NULL, ...) {
  if (is.null(newdata) && !is.null(type.predict)) newdata <- data
  added <- if (is.null(newdata)) {
    list(.fitted = fitted(x), .resid = residuals(x))
  } else {
    labelled <- is.character(x$classes) && length(x$classes) > 2
    usual <- if (x$format_version == 1) "index" else if (labelled) "probability" else "response"
    list(.fitted = predict(x, newdata, type = if (is.null(type.predict)) usual else type.predict, ...))
  }
  added <- do.call(data.frame, c(added, check.names = FALSE))
  rows <- if (is.null(newdata)) data else newdata
  if (!is.null(rows) && NROW(rows) != nrow(added)) {
    refuse("data must have the ", nrow(added), " rows that were fitted; pass others as newdata")
  }
  as_tidy(if (is.null(rows)) added else cbind(as.data.frame(rows), added))
}
