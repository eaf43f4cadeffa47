# The response and the options, as Python's.

# y or groups: values for the rows of x, or the name of one of its columns.
send_by_row <- function(values, x, what) {
  if (is_name(values)) return(unname(values))
  require_same_order(values, x, what)
  if (!inherits(values, "Surv")) {
    if (what == "y" && NCOL(values) > 1) {
      refuse("y has ", NCOL(values), " columns; pass one response at a time, or ",
             "Surv(time, event) for a censored one")
    }
    return(send_column(values, what))
  }
  if (attr(values, "type") != "right") {
    refuse(what, " is a Surv of type \"", attr(values, "type"), "\", but only right censoring ",
           "can be used: Surv(time, event)")
  }
  values <- unclass(values)
  tagged("surv", time = as_array(values[, 1]), event = as_array(values[, 2]))
}

row_labels <- function(x) {
  if (is.data.frame(x)) return(if (.row_names_info(x) > 0) rownames(x))
  if (length(dim(x)) > 1) rownames(x) else names(x)
}

# Not reordered for the user, because sample(y) keeps its names and is meant to be out of order.
require_same_order <- function(values, x, what) {
  found <- row_labels(values)
  wanted <- if (!is.null(found)) row_labels(x)
  if (length(found) == length(wanted) && !identical(found, wanted) && setequal(found, wanted)) {
    refuse(what, " has the row names of x in another order; put it in the order of rownames(x), ",
           "or drop its names with unname() to pair the rows by position")
  }
}

# There cannot be as many covariates as rows, so a vector of that length holds values.
names_columns <- function(given, x) {
  (is.character(given) || is.numeric(given)) && is.null(dim(given)) && length(given) != NROW(x)
}

# Columns of x, by name or position, as positions.
find_columns <- function(keys, x, what) {
  if (is.character(keys)) return(which(column_names(x) %in% keys | variable_names(x) %in% keys))
  width <- if (is.data.frame(x)) sum(column_widths(x)) else NCOL(x)
  if (!is.numeric(keys) || !all(keys %in% seq_len(width))) {
    refuse(what, " must hold names of columns of x, or their positions from 1 to ", width,
           if (what == "given") c(", or a value for each of its ", NROW(x), " rows"))
  }
  as.integer(keys)
}

send_keys <- function(keys, x, what) {
  if (!is.character(keys)) return(as.list(find_columns(keys, x, what) - 1L))
  names <- column_names(x)
  variables <- variable_names(x)
  as.list(unlist(lapply(unname(keys), function(key) {
    if (key %in% variables && !key %in% names) names[variables == key] else key
  })))
}

send_given <- function(given, x) {
  if (!length(given)) return(NULL)
  if (names_columns(given, x)) return(send_keys(given, x, "given"))
  send_covariates(given, x)
}

send_covariates <- function(given, x) {
  require_same_order(given, x, "given")
  if (is.null(dim(given)) && is_column(given)) given <- list2DF(list(given = given))
  send_features(given, "given")
}

send_option <- function(value, x, name) {
  # reticulate would pass NA as TRUE.
  if (!is.atomic(value) || length(value) != 1 || is.na(value)) {
    refuse(name, " must be a single value, and not NA")
  }
  as.vector(value)
}

send_numbers <- function(values, x, name) {
  if (!is.numeric(values)) refuse(name, " must hold numbers, not ", described(values))
  as_array(as.double(values))
}

send_kinship <- function(kinship, x, name) {
  if (is.null(dim(kinship))) return(send_option(kinship, x, name))
  require_same_order(kinship, x, name)
  kinship <- send_matrix(as.matrix(kinship), name)$values
  storage.mode(kinship) <- "double"
  kinship
}

send_loci <- function(loci, x, name) {
  if (!is.data.frame(loci)) refuse(name, " must be a data frame, not ", described(loci))
  Map(send_column, loci, sprintf("column '%s' of %s", names(loci), name))
}

# How to send each option that is not a single value to be taken as it is.
senders <- list(
  given = function(given, x, name) send_given(given, x),
  groups = send_by_row,
  classes = send_by_row,
  feature_loci = send_loci,
  response_loci = send_loci,
  kinship = send_kinship,
  start = send_keys,
  times = send_numbers,
  # SIS and ncvreg write "SCAD" and "MCP".
  penalty = function(penalty, x, name) tolower(send_option(penalty, x, name))
)

send_options <- function(options, x = NULL) {
  for (name in names(options)) {
    sender <- if (name %in% names(senders)) senders[[name]] else send_option
    options[name] <- list(if (length(options[[name]])) sender(options[[name]], x, name))
  }
  options
}

# The features with the columns that the options name, which are sent even if they are no features.
send_candidates <- function(x, skipped, options) {
  needed <- c(
    if (names_columns(options[["given"]], x)) find_columns(options[["given"]], x, "given"),
    if (is_name(options[["groups"]])) find_columns(options[["groups"]], x, "groups")
  )
  send_features(x, "x", skipped, needed)
}

# The arguments of screen_features() and its kin, by name, as Python's.
send_problem <- function(problem, options) {
  x <- problem$x
  given <- options[["given"]]
  twice <- if (names_columns(given, x)) intersect(find_columns(given, x, "given"), problem$outcome)
  if (length(twice)) {
    refuse("column '", variable_names(x)[twice[1]], "' is the response, so it cannot be in given")
  }
  c(list(X = send_candidates(x, problem$skipped, options), y = send_by_row(problem$y, x, "y")),
    send_options(options, x))
}
