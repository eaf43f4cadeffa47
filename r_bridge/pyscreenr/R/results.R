# What all results share. They are plain lists, which print and plot without Python.

# The arguments that the calling function was given, by name. Python has the defaults.
own_arguments <- function(...) {
  if (...length() > sum(nzchar(names(list(...))))) refuse("options after method must be named")
  caller <- parent.frame()
  called <- sys.function(sys.parent())
  own <- setdiff(names(formals(called)), "...")
  passed <- Filter(function(name) !eval(call("missing", as.name(name)), caller), own)
  structure(c(sapply(passed, get, envir = caller, simplify = FALSE), list(...)),
            call = match.call(called, sys.call(sys.parent()), envir = parent.frame(2)))
}

# Calls a function of x and y. `by_column` lists the fields with an entry for each column of x.
find_result <- function(name, arguments, class, by_column = NULL, seeded = TRUE,
                        problem = problem_of(arguments)) {
  force(problem)
  options <- arguments[setdiff(names(arguments), c("x", "y", "data"))]
  if (seeded && is.null(options[["seed"]])) options$seed <- sample.int(.Machine$integer.max, 1)
  sent <- send_problem(problem, options)
  with_call(as_result(python(name, sent), sent$X$names, class, by_column), arguments)
}

problem_of <- function(arguments) {
  resolve_formula(arguments[["x"]], arguments[["y"]], arguments[["data"]])
}

# For update() and formula(). Data that do.call() wrote into the call are not kept.
with_call <- function(result, arguments) {
  call <- attr(arguments, "call")
  slot <- Find(function(name) inherits(arguments[[name]], "formula"), c("x", "y"))
  if (!is.null(slot)) {
    attributes(arguments[[slot]]) <- NULL # its environment would be saved with the result
    call[[slot]] <- arguments[[slot]]
  }
  response <- if (is.null(slot)) arguments[["y"]] else arguments[[slot]][[2]]
  if (is.null(slot)) response <- if (is_name(response)) as.name(response) else call[["y"]]
  if (!is.language(call[["x"]]) || is.list(call[["data"]]) || is.array(call[["data"]])) call <- NULL
  structure(result, call = call, formula_slot = slot, response = if (is.language(response)) response)
}

as_result <- function(record, names, class, by_column = NULL) {
  record["names"] <- list(names)
  for (field in intersect(c("classes", "pattern_labels"), names(record))) {
    record[field] <- list(unlist(record[[field]]))
  }
  if (!is.null(names)) {
    for (field in by_column) if (length(record[[field]])) names(record[[field]]) <- names
  }
  if ("selected" %in% names(record)) record$selected_names <- names_at(record, record$selected)
  for (field in intersect(c("table", "shown", "best_table"), names(record))) {
    record[[field]] <- list2DF(record[[field]])
  }
  structure(record, class = c(class, "pyscreen_result"))
}

names_at <- function(result, at) {
  if (is.null(result[["names"]])) sprintf("V%d", at) else result[["names"]][at]
}

print.pyscreen_result <- function(x, ...) {
  print(summary(x, ...))
  invisible(x)
}

summary.pyscreen_result <- function(object, top = 10, ...) {
  object <- upgraded(object)
  as_report(object, utils::head(object$shown, top), nrow(object$shown))
}

as.data.frame.pyscreen_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(upgraded(x)$table, row.names = row.names)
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
    cells <- format(x$table, digits = digits)
    for (at in which(vapply(x$table, is.double, NA))) cells[[at]][is.na(x$table[[at]])] <- ""
    print(cells, row.names = FALSE)
  }
  if (length(x$notes)) writeLines(c("", strwrap(encodeString(x$notes), exdent = 2)))
  invisible(x)
}
