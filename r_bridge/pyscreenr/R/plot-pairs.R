plot.pyscreen_pairs <- function(x, top = 25, ...) {
  table <- x$table
  if (!nrow(table)) {
    plot_nothing("No pair was kept")
    return(invisible(x))
  }
  sides <- table[intersect(c("first", "second", "feature", "response"), names(table))]
  rows <- sides[[1]]
  columns <- sides[[2]]
  # By the evidence, since a curved relation has a strong one and a correlation near 0.
  values <- ifelse(x$effects < 0, 1, -1) * x$log_pvalues / log(10)
  symmetric <- x$kind == "interactions" || x$is_network && x$method %in% c("pearson", "spearman")
  if (symmetric) {
    rows <- c(rbind(sides[[1]], sides[[2]]))
    columns <- c(rbind(sides[[2]], sides[[1]]))
    values <- rep(values, each = 2)
  }
  across <- utils::head(unique(columns), top)
  # Each response's best features in turn, so that none takes every row.
  own <- which(columns %in% across)
  turns <- stats::ave(own, columns[own], FUN = seq_along)
  down <- rev(if (symmetric) across else utils::head(unique(rows[own][order(turns)]), top))
  at <- cbind(match(columns, across), match(rows, down))
  inside <- stats::complete.cases(at)
  cells <- matrix(NA_real_, length(across), length(down))
  cells[at[inside, , drop = FALSE]] <- values[inside]

  old <- graphics::par(mai = c(room_for(across), room_for(down), 0.7, 0.3))
  on.exit(graphics::par(old))
  draw_cells(seq_along(across), seq_along(down), cells, ..., defaults = list(
    xlab = "", ylab = "", font.main = 1, main = quote(-log[10] ~ italic(p) * ", with the sign of the effect")
  ))
  name_ticks(1, across)
  name_ticks(2, down)
  invisible(x)
}
