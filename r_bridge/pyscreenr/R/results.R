# What all results share. They are plain lists, which print and plot without Python.

own_arguments <- function() {
  frame <- parent.frame()
  sapply(names(formals(sys.function(sys.parent()))), get, envir = frame, simplify = FALSE)
}

# `by_column` lists the fields that have an entry for each column of x.
as_result <- function(record, names, class, by_column) {
  record["names"] <- list(names)
  if (!is.null(names)) for (field in by_column) names(record[[field]]) <- names
  if ("selected" %in% names(record)) record$selected_names <- names_at(record, record$selected)
  structure(record, class = c(class, "pyscreen_result"))
}

names_at <- function(result, at) {
  if (is.null(result[["names"]])) sprintf("V%d", at) else result[["names"]][at]
}

print.pyscreen_result <- function(x, ...) {
  print(summary(x, ...))
  invisible(x)
}

as_report <- function(heading, table, notes) {
  structure(list(heading = heading, table = table, notes = notes), class = "pyscreen_summary")
}

print.pyscreen_summary <- function(x, digits = 4, ...) {
  writeLines(encodeString(x$heading))
  if (nrow(x$table)) {
    cat("\n")
    print(x$table, digits = digits, row.names = FALSE)
  }
  if (length(x$notes)) writeLines(c("", strwrap(encodeString(x$notes), exdent = 2)))
  invisible(x)
}
