# What the plots share.

colours <- list(kept = "#D55E00", other = "#0072B2", rest = "grey60")

counted <- function(count) format(count, big.mark = ",")

# Empty axes around x and y. The user's graphical parameters override the defaults.
open_plot <- function(x, y, ..., defaults) {
  extent <- function(values) if (any(is.finite(values))) range(values, finite = TRUE) else c(1, 2)
  settings <- c(list(x = extent(x), y = extent(y), type = "n", las = 1, bty = "l"), defaults)
  old <- options(scipen = 5)
  on.exit(options(old))
  do.call(graphics::plot, utils::modifyList(settings, list(...)), quote = TRUE)
}

# Of many points, one for each spot on the page: a million look the same, and draw in a moment.
draw_points <- function(x, y, colour, pch = 16) {
  if (length(x) > 5000) {
    across <- round(graphics::grconvertX(x, to = "inches") * 50)
    up <- round(graphics::grconvertY(y, to = "inches") * 50)
    first <- !duplicated(across * 1e5 + up)
    x <- x[first]
    y <- y[first]
  }
  graphics::points(x, y, pch = pch, cex = 0.7, col = colour)
}

# The names of the best kept features, which are drawn at x and y in the order of `at`.
label_best <- function(result, at, x, y) {
  best <- which(at %in% utils::head(result$selected, 5))
  draw_labels(x[best], y[best], names_at(result, at[best]))
}

# Labels beside points. One that would cover an earlier one is left out.
draw_labels <- function(x, y, labels) {
  across <- graphics::grconvertX(x, to = "inches")
  up <- graphics::grconvertY(y, to = "inches")
  width <- graphics::strwidth(labels, "inches", cex = 0.8) + 0.1
  fits <- across + width < graphics::grconvertX(1, "nfc", "inches")
  left <- ifelse(fits, across, across - width)
  drawn <- integer()
  for (k in seq_along(labels)) {
    beside <- left[k] < (left + width)[drawn] & left[drawn] < (left + width)[k]
    if (any(beside & abs(up[k] - up[drawn]) < 0.13)) next
    graphics::text(x[k], y[k], labels[k], pos = if (fits[k]) 4 else 2, cex = 0.8, xpd = TRUE)
    drawn <- c(drawn, k)
  }
}

class_colours <- function(count) {
  if (count == 1) colours$other else grDevices::hcl.colors(count, "Dark 3")
}

shortened <- function(labels) ifelse(nchar(labels) > 30, paste0(substr(labels, 1, 27), "..."), labels)

# The margin, in inches, that name_ticks() needs.
room_for <- function(labels) max(graphics::strwidth(shortened(labels), "inches", cex = 0.7)) + 0.35

name_ticks <- function(side, labels) {
  size <- min(0.7, graphics::par("pin")[side] / length(labels) / 0.17)
  graphics::axis(side, seq_along(labels), shortened(labels), las = 2, tick = FALSE, line = -0.5,
                 cex.axis = size, gap.axis = -1)
}

# Signed values from blue to red, without axes, under a line that gives their scale.
draw_cells <- function(x, y, values, ..., defaults) {
  reach <- max(abs(values[is.finite(values)]), 1e-12)
  settings <- list(x = x, y = y, z = pmin(pmax(values, -reach), reach), zlim = c(-reach, reach),
                   axes = FALSE, col = grDevices::hcl.colors(63, "Blue-Red"))
  do.call(graphics::image, utils::modifyList(c(settings, defaults), list(...)), quote = TRUE)
  graphics::mtext(sprintf("blue -%1$.3g, red +%1$.3g", reach), adj = 1, cex = 0.6)
  graphics::box(col = colours$rest)
}
