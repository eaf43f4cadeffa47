# What all results share. They are plain lists, which print and plot without Python.

# The calling function's arguments, by name.
own_arguments <- function(...) {
  if (...length() > sum(nzchar(names(list(...))))) refuse("options after method must be named")
  own <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  c(sapply(own, get, envir = parent.frame(), simplify = FALSE), list(...))
}

# `by_column` lists the fields that have an entry for each column of x.
find_result <- function(name, arguments, class, by_column) {
  arguments <- send_problem(arguments)
  record <- python(name, arguments)
  names <- arguments$X$names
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

# `text` has a heading and notes, and `table` the first of `rows` rows.
as_report <- function(text, table, rows = 0) {
  notes <- c(if (rows > nrow(table)) paste("... and", counted(rows - nrow(table)), "more"), text$notes)
  structure(list(heading = text$heading, table = table, notes = notes), class = "pyscreen_summary")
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
