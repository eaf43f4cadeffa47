plot.pyscreen_fit <- function(x, type = c("coefficients", "path", "terms", "calibration", "sizes",
                                          "survival"), level = 0.95, top = NULL, ...) {
  switch(match.arg(type),
    coefficients = plot_coefficients(x, level, c(top, 40)[1], ...),
    path = plot_path(x, ...),
    terms = plot_terms(x, c(top, 6)[1], ...),
    calibration = plot_calibration(x, ...),
    sizes = plot_sizes(x, ...),
    survival = plot_survival(x, ...)
  )
  invisible(x)
}

plot.pyscreen_resampling <- function(x, top = 20, ...) {
  table <- utils::head(as.data.frame(x), top)
  kept <- if (is.null(x$min_frequency)) FALSE else table$frequency >= x$min_frequency
  plot_rows(table$feature, table$frequency, 0, table$frequency, x$min_frequency,
            ifelse(kept, colours$kept, colours$other), ..., defaults = list(
              xlim = c(0, 1), xlab = sprintf("Share of %d resamples", length(x$sizes)),
              main = "How often each feature was selected"
            ))
  invisible(x)
}

plot_coefficients <- function(fit, level, top, ...) {
  table <- as.data.frame(fit, level = level)
  table <- utils::head(table[order(-abs(table$estimate)), ], top)
  table <- table[order(is.na(table$position), -table$estimate), ]
  plot_rows(table$feature, table$estimate, table$lower, table$upper, 0,
            ifelse(is.na(table$position), colours$rest, colours$other), ..., defaults = list(
              xlab = "Standardised coefficient",
              main = paste0("Estimates", if (!all(is.na(table$lower))) sprintf(" and %g%% intervals", 100 * level))
            ))
}

# A labelled row for each value, with a bar from `lower` to `upper`, and a line at `mark`.
plot_rows <- function(labels, values, lower, upper, mark, colour, ..., defaults) {
  if (!length(labels)) return(plot_nothing())
  labels <- shortened(labels)
  margins <- graphics::par("mai")
  size <- min(1, (graphics::par("fin")[2] - sum(margins[c(1, 3)])) / length(labels) / 0.2)
  margins[2] <- max(graphics::strwidth(labels, "inches", cex = size)) + 0.3
  old <- graphics::par(mai = margins)
  on.exit(graphics::par(old))
  rows <- rev(seq_along(labels))
  open_plot(c(values, lower, upper, mark), c(0.5, length(rows) + 0.5), ...,
            defaults = c(defaults, ylab = "", yaxt = "n"))
  graphics::axis(2, rows, labels, las = 1, tick = FALSE, line = -0.5, cex.axis = size, gap.axis = -1)
  graphics::abline(v = mark, lty = 2, col = colours$rest)
  graphics::segments(as.double(lower), rows, as.double(upper), rows, col = colour, lwd = 2)
  graphics::points(values, rep_len(rows, length(values)), pch = 16, col = colour)
}

plot_path <- function(fit, ...) {
  shown <- fit$path_lambdas > 0
  if (!length(fit$path_features) || !any(shown)) return(plot_nothing())
  lambdas <- fit$path_lambdas[shown]
  path <- fit$path_coef[shown, , drop = FALSE]
  kept <- fit$path_features %in% fit$selected
  # Room on the right for the names.
  limits <- c(max(lambdas), min(lambdas) * (min(lambdas) / max(lambdas))^0.2)
  open_plot(lambdas, c(0, path), ..., defaults = list(
    log = "x", xlim = limits, xlab = quote(lambda), ylab = "Standardised coefficient",
    main = paste(sub("LASSO", "Lasso", toupper(fit$settings$penalty)), "path")
  ))
  graphics::abline(v = fit$chosen_lambda, lty = 2, col = colours$kept)
  graphics::matlines(lambdas, path[, order(kept), drop = FALSE], lty = 1, lwd = 1 + sort(kept),
                     col = ifelse(sort(kept), colours$other, colours$rest))
  # Names that would overlap are moved up.
  ends <- path[nrow(path), kept]
  steps <- seq_along(ends) * graphics::yinch(0.135)
  draw_labels(rep(min(lambdas), sum(kept)), cummax(sort(ends) - steps) + steps,
              names_at(fit, fit$path_features[kept][order(ends)]))
}

plot_nothing <- function(message = "No feature was selected") {
  graphics::plot.new()
  graphics::text(0.5, 0.5, message)
}
