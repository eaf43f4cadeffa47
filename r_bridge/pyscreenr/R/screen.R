screen_features <- function(x, y = NULL, method = "omnibus", keep = NULL, fdr = NULL,
                            fdr_method = "bh", threshold = NULL, permutations = NULL,
                            null_rank = 1, null_quantile = 0.5, max_correlation = NULL,
                            genomic_control = FALSE, given = NULL, response = "auto",
                            bandit = FALSE, bandit_alpha = 0.35, bandit_eta = 1.4,
                            bandit_schedule = "adaptive", seed = NULL, n_jobs = NULL,
                            memory = NULL, progress = FALSE, data = NULL, missingness = NULL,
                            groups = NULL, serial = FALSE, kinship = NULL, window = NULL, ...) {
  find_result("screen", own_arguments(...), "pyscreen_screen",
              c("scores", "pvalues", "log_pvalues", "qvalues", "effects", "slopes",
                "slope_errors", "auc"))
}

as.data.frame.pyscreen_screen <- function(x, row.names = NULL, optional = FALSE, ...) {
  screen_table(upgraded(x), tested(x), row.names)
}

tested <- function(result) result$ranking[seq_len(result$n_tested)]

# The columns of Python's table. One such as "score" comes from the field "scores".
screen_table <- function(result, at, row_names = NULL) {
  columns <- sapply(result$columns, simplify = FALSE, function(name) switch(name,
    rank = match(at, result$ranking),
    feature = names_at(result, at),
    position = at,
    pattern = result$pattern_labels[result$pattern_codes[at] + 1L],
    selected = at %in% result$selected,
    unname(result[[intersect(c(paste0(name, "s"), name), names(result))[1]]][at])
  ))
  data.frame(columns, row.names = row_names)
}

# The kept features, or the nearest misses.
best_features <- function(result, top) {
  utils::head(if (length(result$selected)) result$selected else utils::head(tested(result), 3), top)
}
