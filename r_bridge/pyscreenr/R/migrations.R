# Results that an earlier release saved. They are brought up to date here as far as printing and
# plotting need, since those work without Python. Python migrates the fit that it predicts from.

upgraded <- function(result) {
  if (result$format_version > 1) return(result)
  from_format_1 <- switch(result$kind,
    screen = screen_from_format_1,
    select = fit_from_format_1,
    resampling_from_format_1
  )
  from_format_1(result)
}

screen_from_format_1 <- function(result) {
  result$columns <- c("rank", "feature", "position", "score", "pvalue", "qvalue",
                      if (any(result$pattern_codes > 0)) "pattern", "n_observed", "selected")
  shown <- screen_table(result, best_features(result, Inf))
  shown$selected <- NULL
  if (all(shown$n_observed == result$n_samples)) shown$n_observed <- NULL
  result$shown <- shown
  result
}

resampling_from_format_1 <- function(result) {
  at <- result$ranking
  result$table <- result$shown <- data.frame(
    feature = names_at(result, at), position = at, frequency = unname(result$frequencies[at])
  )
  result
}

# The concordance methods had Wald tests on the unit sphere, which do not hold their level.
fit_from_format_1 <- function(fit) {
  hidden <- "z"
  if (fit$method != "isis" && nrow(fit$table)) {
    hidden <- c("std_error", "lower", "upper", "z", "pvalue")
    fit$table[hidden] <- NA_real_
    # The second note was always the one about these.
    fit$notes[2] <- paste("This fit was saved by pyscreen", fit$version, "whose tests and intervals",
                          "were not valid, so they are left out: fit it again to get them.")
  }
  fit$shown <- fit$table[setdiff(names(fit$table), hidden)]
  fit
}
