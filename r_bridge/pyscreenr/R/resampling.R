cross_validate_selection <- function(x, y = NULL, method = "adaptive", ..., folds = 5, groups = NULL,
                                     data = NULL) {
  find_result("cross_validate", own_arguments(...),
              c("pyscreen_cross_validation", "pyscreen_resampling"), "frequencies")
}

selection_stability <- function(x, y = NULL, method = "adaptive", ..., subsamples = 100,
                                fraction = 0.5, min_frequency = 0.5, groups = NULL, data = NULL) {
  find_result("stability", own_arguments(...),
              c("pyscreen_stability", "pyscreen_resampling"), "frequencies")
}
