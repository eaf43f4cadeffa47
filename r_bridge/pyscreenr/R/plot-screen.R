plot.pyscreen_screen <- function(x, type = c("scores", "manhattan", "qq", "features", "bandit",
                                             "volcano"),
                                 chromosome = NULL, position = NULL, data = NULL, response = NULL,
                                 top = 6, ...) {
  switch(match.arg(type),
    scores = plot_scores(x, ...),
    manhattan = plot_manhattan(x, chromosome, position, ...),
    qq = plot_qq(x, ...),
    features = plot_features(x, data, response, top, ...),
    bandit = plot_bandit(x, ...),
    volcano = plot_volcano(x, ...)
  )
  invisible(x)
}

minus_log10_p <- function(result, at) -unname(result$log_pvalues[at]) / log(10)

plot_scores <- function(result, ...) {
  at <- tested(result)
  scores <- unname(result$scores[at])
  kept <- at %in% result$selected
  open_plot(seq_along(at), scores, ..., defaults = list(
    log = "x", xlab = "Rank", ylab = paste(result$method, "score"),
    main = sprintf("%s of %s features kept", counted(sum(kept)), counted(length(at)))
  ))
  if (any(kept)) graphics::abline(h = min(scores[kept]), lty = 2, col = colours$kept)
  draw_points(which(!kept), scores[!kept], colours$rest)
  draw_points(which(kept), scores[kept], colours$kept)
  label_best(result, at, seq_along(at), scores)
}

plot_manhattan <- function(result, chromosome, position, ...) {
  p <- length(result$scores)
  if (!all(c(length(chromosome), length(position)) %in% c(0, p))) {
    refuse("chromosome and position need a value for each of the ", p, " columns that were screened")
  }
  xlab <- if (length(chromosome)) "Chromosome" else if (length(position)) "Position" else "Column"
  if (is.null(position)) position <- seq_len(p)
  groups <- if (is.null(chromosome)) factor(integer(p)) else as_chromosomes(chromosome)
  at <- tested(result)
  at <- at[!is.na(groups[at]) & !is.na(position[at])]
  groups <- droplevels(groups[at])
  place <- as.double(position[at])
  if (length(chromosome)) {
    ends <- vapply(split(place, groups), range, c(0, 0))
    widths <- ends[2, ] - ends[1, ]
    starts <- cumsum(widths + max(sum(widths), 1) / 200) - widths
    place <- place + unname(starts - ends[1, ])[groups]
  }
  height <- minus_log10_p(result, at)
  open_plot(place, c(0, height), ..., defaults = list(
    xlab = xlab, ylab = quote(-log[10] ~ italic(p)), xaxt = if (length(chromosome)) "n" else "s"
  ))
  if (length(chromosome)) {
    graphics::axis(1, starts + widths / 2, levels(groups), tick = FALSE, gap.axis = 0.25)
  }
  kept <- at %in% result$selected
  odd <- as.integer(groups) %% 2 == 1
  draw_points(place[odd & !kept], height[odd & !kept], colours$rest)
  draw_points(place[!odd & !kept], height[!odd & !kept], colours$other)
  draw_points(place[kept], height[kept], colours$kept)
  label_best(result, at, place, height)
}

# In a factor's order, or else 1, 2, ..., 10, X.
as_chromosomes <- function(values) {
  if (is.factor(values)) return(values)
  found <- unique(values)
  numbers <- suppressWarnings(as.numeric(sub("^chr", "", found)))
  factor(values, found[order(numbers, found)])
}

plot_qq <- function(result, ...) {
  if (length(result$round_rows) > 1) {
    refuse("the bandit gives p-values to its survivors only; screen without it for a Q-Q plot")
  }
  at <- result$ranking[seq_len(result$n_tested - result$n_constant)]
  observed <- sort(minus_log10_p(result, at), decreasing = TRUE)
  expected <- -log10(stats::ppoints(length(observed), a = 0.5))
  open_plot(c(0, expected), c(0, expected[1], observed), ..., defaults = list(
    xlab = quote("Expected" ~ -log[10] ~ italic(p)), ylab = quote("Observed" ~ -log[10] ~ italic(p)),
    main = sprintf("Inflation factor %.2f", result$inflation)
  ))
  graphics::abline(0, 1, col = colours$rest)
  draw_points(expected, observed, colours$other)
}

plot_features <- function(result, data, response, top, ...) {
  names <- column_names(data)
  same <- identical(names, result[["names"]]) && (length(names) || NCOL(data) == length(result$scores))
  if (!same || is.null(response)) {
    refuse("a result holds no data; pass the x that was screened as data, and its y as response")
  }
  if (is_name(response)) response <- column_of(data, response)
  if (is.character(response)) response <- factor(response)
  censored <- inherits(response, "Surv")
  at <- best_features(result, top)
  old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(at))), mar = c(4.5, 4.5, 2.5, 1))
  on.exit(graphics::par(old))
  for (k in at) {
    feature <- column_of(data, k)
    if (is.character(feature)) feature <- factor(feature)
    x <- spread_out(as.double(feature))
    y <- if (censored) unclass(response)[, 1] else spread_out(as.double(response), 0.754878)
    open_plot(x, y, ..., defaults = list(
      xlab = names_at(result, k), ylab = if (censored) "Time (open: censored)" else "Response",
      xaxt = if (is.factor(feature)) "n" else "s", yaxt = if (is.factor(response)) "n" else "s",
      main = sprintf("q = %.2g", result$qvalues[k]), font.main = 1, las = 0
    ))
    if (is.factor(feature)) graphics::axis(1, seq_len(nlevels(feature)), levels(feature))
    if (is.factor(response)) graphics::axis(2, seq_len(nlevels(response)), levels(response))
    seen <- if (censored) unclass(response)[, 2] %in% 1 else rep(TRUE, length(y))
    draw_points(x[!seen], y[!seen], colours$rest, pch = 1)
    draw_points(x[seen], y[seen], grDevices::adjustcolor(colours$other, 0.6))
  }
}

# Jitter for a few distinct values, in irrational steps so as to leave R's generator alone.
spread_out <- function(values, step = 0.56984) {
  distinct <- sort(unique(values[is.finite(values)]))
  if (!length(distinct) %in% 2:10) return(values)
  values + 0.4 * min(diff(distinct)) * ((seq_along(values) * step) %% 1 - 0.5)
}

plot_bandit <- function(result, ...) {
  if (length(result$round_rows) == 1) {
    refuse("this screen had one round; the bandit plays more with bandit = TRUE on a large x")
  }
  rows <- result$round_rows
  survivors <- result$round_features
  open_plot(rows, survivors, ..., defaults = list(
    log = "xy", xlab = "Rows read", ylab = "Features scored", main = "Survivors by bandit round"
  ))
  graphics::lines(rows, survivors, type = "b", pch = 16, col = colours$other)
}

plot_volcano <- function(result, ...) {
  # A correlation is nearly a function of its p-value, so a slope says more where there is one.
  has_slopes <- any(is.finite(result[["slopes"]]))
  effects <- unname(result[[if (has_slopes) "slopes" else "effects"]])
  if (!any(is.finite(effects))) refuse("a volcano plot needs effects, and this result has none")
  at <- tested(result)
  at <- at[is.finite(effects[at])]
  height <- minus_log10_p(result, at)
  open_plot(effects[at], c(0, height), ..., defaults = list(
    xlab = if (has_slopes) "Slope" else sprintf("Effect (%s)", result$method),
    ylab = quote(-log[10] ~ italic(p)),
    main = paste(counted(sum(result$qvalues <= 0.05)), "pass a 5% FDR")
  ))
  side <- ifelse(result$qvalues[at] > 0.05, "rest", ifelse(effects[at] < 0, "other", "kept"))
  for (each in c("rest", "other", "kept")) {
    draw_points(effects[at][side == each], height[side == each], colours[[each]])
  }
  label_best(result, at, effects[at], height)
}
