# How a fit for prediction did on held-out rows.

performance_of <- function(fit) {
  if (is.null(fit$performance)) refuse("this plot needs held-out predictions: fit with goal = \"predict\"")
  fit$performance
}

plot_calibration <- function(fit, ...) {
  found <- performance_of(fit)
  what <- if (fit$response_kind == "censored") sprintf(" chance to outlive %.3g", found$horizon)
  ends <- c(found$predicted, found$observed)
  open_plot(ends, ends, ..., defaults = list(
    xlab = paste0("Predicted", what), ylab = "Observed", main = "Calibration on held-out rows", las = 0
  ))
  graphics::abline(0, 1, lty = 2, col = colours$rest)
  graphics::lines(found$predicted, found$observed, type = "o", pch = 16, col = colours$other)
}

plot_sizes <- function(fit, ...) {
  found <- performance_of(fit)
  sizes <- pmax(found$sizes, 1)
  lower <- found$concordances - found$std_errors
  upper <- found$concordances + found$std_errors
  alone <- if (length(fit$given_names)) found$given_concordance
  open_plot(sizes, c(lower, upper, alone), ..., defaults = list(
    log = "x", xlab = "Features", main = "The best list of each length",
    ylab = paste("Out-of-fold", if (fit$response_kind == "classes") "mean AUC" else "C-index")
  ))
  graphics::abline(h = alone, lty = 2, col = colours$rest)
  graphics::segments(sizes, lower, sizes, upper, col = colours$rest)
  graphics::lines(sizes, found$concordances, type = "o", pch = 16, col = colours$other)
  graphics::points(utils::tail(sizes, 1), utils::tail(found$concordances, 1), pch = 16, col = colours$kept)
}

plot_survival <- function(fit, ...) {
  if (fit$response_kind != "censored") refuse("this plot needs a fit to a censored y")
  found <- performance_of(fit)
  times <- c(min(0, found$times[1]), found$times)
  colour <- unlist(colours[c("kept", "rest", "other")])
  open_plot(times, 0:1, ..., defaults = list(
    xlab = "Time", ylab = "Share surviving", main = "By third of held-out risk"
  ))
  graphics::matlines(times, rbind(1, t(found$survival)), type = "s", lty = 1, lwd = 2, col = colour)
  graphics::legend("topright", c("High", "Middle", "Low"), col = colour, lwd = 2, bty = "n")
}
