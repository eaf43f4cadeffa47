# Screens of pairs, and of many responses.

screen_interactions <- function(x, y = NULL, fdr = 0.05, keep = NULL, given = NULL, groups = NULL,
                                serial = FALSE, ..., data = NULL) {
  find_result("interactions", own_arguments(...), c("pyscreen_interactions", "pyscreen_pairs"),
              seeded = FALSE)
}

associate_features <- function(x, y = NULL, method = "omnibus", fdr = NULL, keep = NULL,
                               given = NULL, groups = NULL, within = NULL, feature_loci = NULL,
                               response_loci = NULL, ...) {
  arguments <- own_arguments(...)
  options <- arguments[setdiff(names(arguments), c("x", "y"))]
  sent <- c(list(X = send_candidates(x, integer(), options)), send_options(options, x))
  if (is.character(y) && is.null(dim(y))) {
    sent$Y <- send_keys(y, x, "y")
  } else if (!is.null(y)) {
    require_same_order(y, x, "y")
    sent$Y <- send_features(y, "y")
  }
  class <- c("pyscreen_associations", "pyscreen_pairs")
  with_call(as_result(python("associate", sent), sent$X$names, class), arguments)
}
