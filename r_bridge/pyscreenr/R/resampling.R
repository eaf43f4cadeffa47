cross_validate_selection <- function(x, y = NULL, method = "gc-ss", ..., folds = 5, groups = NULL,
                                     data = NULL) {
  find_result("cross_validate", own_arguments(...),
              c("pyscreen_cross_validation", "pyscreen_resampling"), "frequencies")
}

selection_stability <- function(x, y = NULL, method = "gc-ss", ..., subsamples = 100,
                                fraction = 0.5, min_frequency = 0.5, groups = NULL, data = NULL) {
  find_result("stability", own_arguments(...),
              c("pyscreen_stability", "pyscreen_resampling"), "frequencies")
}

as.data.frame.pyscreen_resampling <- function(x, row.names = NULL, optional = FALSE, ...) {
  data.frame(
    feature = names_at(x, x$ranking),
    position = x$ranking,
    frequency = unname(x$frequencies[x$ranking]),
    row.names = row.names
  )
}

summary.pyscreen_resampling <- function(object, top = 10, ...) {
  as_report(object, utils::head(as.data.frame(object), top), length(object$ranking))
}
