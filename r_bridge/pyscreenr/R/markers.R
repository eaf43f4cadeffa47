find_markers <- function(x, classes, reference = NULL, given = NULL, groups = NULL, scale = NULL,
                         ...) {
  arguments <- own_arguments(...)
  options <- arguments[names(arguments) != "x"]
  if (!is.null(reference)) options$reference <- as.character(reference)
  sent <- c(list(X = send_candidates(x, integer(), options)), send_options(options, x))
  found <- as_result(python("markers", sent), sent$X$names, "pyscreen_markers")
  for (field in names(Filter(is.matrix, found))) {
    dimnames(found[[field]]) <- list(found$classes, if (field != "ranking") found[["names"]])
  }
  # Python leaves out the text, which is quicker to repeat here.
  table <- found$table
  found$table <- cbind(class = rep(found$classes, each = ncol(found$ranking)), table["rank"],
                       feature = names_at(found, table$position), table[names(table) != "rank"])
  with_call(found, arguments)
}

summary.pyscreen_markers <- function(object, top = 3, ...) {
  as_report(object, object$table[object$table$rank <= top, names(object$shown)])
}

plot.pyscreen_markers <- function(x, top = 3, ...) {
  at <- x$table$position[x$table$rank <= top]
  features <- names_at(x, at)
  rows <- rev(seq_along(x$classes))
  old <- graphics::par(mai = c(room_for(features), room_for(x$classes), 0.7, 0.3))
  on.exit(graphics::par(old))
  open_plot(c(0.5, length(at) + 0.5), c(0.5, length(rows) + 0.5), ..., defaults = list(
    xlab = "", ylab = "", xaxt = "n", yaxt = "n", font.main = 1, cex.main = 0.9,
    main = "Area: share of non-zeros. Colour: AUC, from 0 (blue) to 1 (red)"
  ))
  auc <- x$auc[, at, drop = FALSE]
  size <- min(graphics::par("pin") / c(length(at), length(rows)), 0.3) / 0.085
  graphics::points(col(auc), rows[row(auc)], pch = 21, cex = size * sqrt(x$shares_in[, at]),
                   col = colours$rest, bg = grDevices::hcl.colors(63, "Blue-Red")[1 + round(62 * auc)])
  name_ticks(1, features)
  name_ticks(2, rev(x$classes))
  invisible(x)
}
