screen_features <- function(x, y = NULL, method = "omnibus", keep = NULL, fdr = NULL,
                            fdr_method = "bh", threshold = NULL, permutations = NULL,
                            null_rank = 1, null_quantile = 0.5, max_correlation = NULL,
                            genomic_control = FALSE, given = NULL, response = "auto",
                            bandit = FALSE, bandit_alpha = 0.35, bandit_eta = 1.4,
                            bandit_schedule = "adaptive", seed = NULL, n_jobs = NULL,
                            memory = NULL, progress = FALSE, data = NULL, missingness = NULL, ...) {
  find_result("screen", own_arguments(...), "pyscreen_screen",
              c("scores", "pvalues", "log_pvalues", "qvalues"))
}

as.data.frame.pyscreen_screen <- function(x, row.names = NULL, optional = FALSE, ...) {
  screen_table(x, tested(x), row.names)
}

tested <- function(result) result$ranking[seq_len(result$n_tested)]

screen_table <- function(result, at, row_names = NULL) {
  data.frame(
    rank = match(at, result$ranking),
    feature = names_at(result, at),
    position = at,
    score = unname(result$scores[at]),
    pvalue = unname(result$pvalues[at]),
    qvalue = unname(result$qvalues[at]),
    pattern = result$pattern_labels[result$pattern_codes[at] + 1L],
    n_observed = result$n_observed[at],
    selected = at %in% result$selected,
    row.names = row_names
  )[c(rep(TRUE, 6), any(result$pattern_codes > 0), TRUE, TRUE)]
}

# The kept features, or the nearest misses.
best_features <- function(result, top) {
  utils::head(if (length(result$selected)) result$selected else utils::head(tested(result), 3), top)
}
