# The curves, factors and products of a fit, from the profiles that Python worked out.

plot_terms <- function(fit, top, ...) {
  profiles <- utils::head(fit$profiles, top)
  if (!length(profiles)) return(plot_nothing("No term is more than a line"))
  old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(profiles))), mar = c(4.5, 4.5, 2.5, 1))
  on.exit(graphics::par(old))
  for (profile in profiles) {
    draw <- if (length(profile$axes) == 2) plot_surface else plot_profile
    draw(profile, fit$classes, ...)
  }
}

coordinates <- function(axis) if (is.null(axis$levels)) axis$values else seq_along(axis$levels)

plot_profile <- function(profile, classes, ...) {
  axis <- profile$axes[[1]]
  effects <- profile$effects
  colour <- class_colours(ncol(effects))
  if (is.null(axis$levels)) {
    open_plot(axis$values, effects, ..., defaults = list(
      xlab = axis$name, ylab = "Added to the index", main = profile$label, font.main = 1, las = 0
    ))
    graphics::abline(h = 0, col = colours$rest)
    graphics::matlines(axis$values, effects, lty = 1, lwd = 2, col = colour)
  } else {
    order <- order(-effects[, ncol(effects)])
    plot_rows(axis$levels[order], effects[order, , drop = FALSE], NA, NA, 0, colour[col(effects)], ...,
              defaults = list(xlab = "Added to the index", main = profile$label, font.main = 1))
  }
  if (ncol(effects) > 1) graphics::legend("top", classes, col = colour, lwd = 2, bty = "n", cex = 0.8)
}

plot_surface <- function(profile, classes, ...) {
  index <- which.max(apply(abs(profile$effects), 3, max)) # the class that it moves most
  effects <- matrix(profile$effects[, , index], nrow(profile$effects))
  at <- lapply(profile$axes, coordinates)
  title <- if (dim(profile$effects)[3] > 1) paste0(profile$label, ": ", classes[index]) else profile$label
  draw_cells(at[[1]], at[[2]], effects, ..., defaults = list(
    xlab = profile$axes[[1]]$name, ylab = profile$axes[[2]]$name, main = title, font.main = 1
  ))
  for (side in 1:2) {
    levels <- profile$axes[[side]]$levels
    if (is.null(levels)) graphics::axis(side) else graphics::axis(side, at[[side]], levels)
  }
}
