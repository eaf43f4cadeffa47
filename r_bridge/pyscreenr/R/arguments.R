# R's data as tagged lists, which pyscreen/from_r/arguments.py reads. reticulate shares the memory
# of arrays, and only of arrays, but on its own it loses NA, factors and names.

tagged <- function(type, ...) list(r_type = type, ...)

as_array <- function(values) {
  attributes(values) <- list(dim = length(values))
  values
}

# Large vectors as a Python dict of arrays over R's memory. as_array() would copy them, and
# reticulate's one way not to is the first step of its conversion of a data frame.
in_place <- function(vectors) {
  python_end()
  old <- options(reticulate.pandas_use_nullable_dtypes = FALSE)
  on.exit(options(old))
  # Any distinct keys will do, and making new ones takes as long as the rest.
  keys <- names(vectors)
  if (is.null(keys) || anyDuplicated(keys) || anyNA(keys)) names(vectors) <- seq_along(vectors)
  utils::getFromNamespace("r_convert_dataframe", "reticulate")(vectors, FALSE)
}

is_column <- function(values) {
  is.atomic(values) && !is.null(values) && !is.complex(values) && !is.raw(values) &&
    NROW(values) == length(values)
}

# A feature or a covariate. A date or a duration goes with its unit, which new data may not share.
send_variable <- function(values, what) {
  if (inherits(values, "POSIXlt")) values <- as.POSIXct(values)
  if (!inherits(values, c("Date", "POSIXct", "difftime"))) return(send_column(values, what))
  per_day <- c(secs = 86400, mins = 1440, hours = 24, days = 1, weeks = 1 / 7)
  duration <- inherits(values, "difftime")
  counted_in <- if (duration) units(values) else if (inherits(values, "Date")) "days" else "secs"
  tagged("time", ticks = as_array(as.double(values)),
         unit = if (duration) "duration" else "date", per_day = per_day[[counted_in]])
}

send_column <- function(values, what) {
  if (is.data.frame(values) && ncol(values) == 1) values <- values[[1]]
  if (!is_column(values)) {
    refuse(what, " must be one vector of numbers, logicals or strings, or a factor, not ",
           described(values))
  }
  if (is.factor(values)) {
    labels <- as.list(valid_text(levels(values), what))
    return(tagged("factor", codes = as_array(as.integer(values)), levels = labels,
                  ordered = is.ordered(values)))
  }
  if (is.character(values)) return(tagged("text", values = as_array(valid_text(values, what))))
  # as.double() knows what the bits of dates and of 64-bit integers mean.
  values <- if (is.double(values)) as.double(values) else as.integer(values)
  tagged("numbers", values = as_array(values))
}

valid_text <- function(text, what) {
  if (length(text) && !all(validEnc(text))) {
    refuse(what, " holds ", encodeString(text[!validEnc(text)][1], quote = "'"), ", which is not ",
           "valid text; give the file's encoding when you read it, or convert it with iconv()")
  }
  text
}

is_name <- function(value) is.character(value) && length(value) == 1

described <- function(value) {
  shape <- if (length(dim(value)) > 1) paste0(" of ", paste(dim(value), collapse = " by "))
  paste0("an object of class \"", class(value)[1], "\"", shape)
}

# `skipped` columns keep their positions, but are not features; those of a data frame are not
# even sent, unless they are `needed`.
send_features <- function(x, what = "x", skipped = integer(), needed = integer()) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (is.null(dim(x)) && is_column(x) || length(dim(x)) == 1) x <- as_one_column(x)
  names <- valid_text(column_names(x), paste("a column name of", what))
  content <- if (is.data.frame(x)) {
    send_frame(x, what, setdiff(skipped, needed))
  } else if (isS4(x) && methods::is(x, "sparseMatrix")) {
    send_sparse(x)
  } else {
    send_matrix(x, what)
  }
  c(content, list(names = names, skipped = as_array(setdiff(skipped, needed) - 1L)))
}

as_one_column <- function(x) {
  if (is.object(x) || is.character(x)) list2DF(list(V1 = x)) else matrix(x)
}

send_matrix <- function(x, what) {
  if (isS4(x) && methods::is(x, "Matrix")) x <- as.matrix(x)
  if (is.matrix(x) && is.character(x)) {
    refuse(what, " is a character matrix, as as.matrix() makes of a data frame with any text in ",
           "it; pass the data frame itself")
  }
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    refuse(what, " must be a numeric matrix, a data frame or a sparse Matrix, not ", described(x))
  }
  if (is.object(x)) x <- matrix(as.double(x), nrow(x))
  if (is.logical(x) && anyNA(x)) storage.mode(x) <- "integer"
  tagged("matrix", values = x)
}

send_sparse <- function(x) {
  by_row <- methods::is(x, "RsparseMatrix")
  if (!by_row) x <- methods::as(x, "CsparseMatrix")
  x <- methods::as(methods::as(x, "generalMatrix"), "dMatrix")
  parts <- in_place(list(x@x, if (by_row) x@j else x@i, x@p))
  tagged("sparse", parts = parts, shape = dim(x), by_row = by_row)
}

# Plain numbers travel in bulk: a column at a time would cost more than the screen itself.
send_frame <- function(x, what, left_behind) {
  columns <- unclass(x)
  widths <- column_widths(x)
  starts <- cumsum(widths) - widths
  types <- as.character(column_types(columns))
  types[widths != 1] <- "matrix"
  types[widths == tabulate(rep(seq_along(widths), widths)[left_behind], length(widths))] <- NA
  logical <- which(types == "logical")
  columns[logical] <- lapply(columns[logical], as.integer)
  types[logical] <- "integer"
  blocks <- lapply(intersect(c("numeric", "integer"), types), function(type) {
    at <- which(types == type)
    list(as_array(starts[at]), in_place(columns[at]))
  })
  label <- function(at) sprintf("column '%s' of %s", names(x)[at], what)
  matrices <- lapply(which(types == "matrix"), function(at) {
    values <- send_matrix(unclass(columns[[at]]), label(at))$values
    list(as_array(starts[at] + seq_len(widths[at]) - 1L), values)
  })
  singles <- lapply(which(!types %in% c("numeric", "integer", "matrix", NA)), function(at) {
    list(starts[at], send_variable(columns[[at]], label(at)))
  })
  tagged("frame", shape = c(nrow(x), sum(widths)), blocks = blocks, matrices = matrices,
         singles = singles)
}

# "numeric", "integer" or "logical" for plain vectors. One pass, since there may be millions.
column_types <- function(columns) {
  classes <- lapply(columns, class)
  classes[lengths(classes, use.names = FALSE) != 1] <- "other"
  unlist(classes, use.names = FALSE)
}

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

# How to send each option that is not a single value to be taken as it is.
senders <- list(
  given = function(given, x, name) send_given(given, x),
  groups = send_by_row,
  kinship = send_kinship,
  start = send_keys,
  times = send_numbers,
  # SIS and ncvreg write "SCAD" and "MCP".
  penalty = function(penalty, x, name) tolower(send_option(penalty, x, name))
)

# An option that is NULL is left out, so that Python's default applies.
send_options <- function(options, x = NULL) {
  options <- options[lengths(options) > 0]
  for (name in names(options)) {
    sender <- if (name %in% names(senders)) senders[[name]] else send_option
    options[[name]] <- sender(options[[name]], x, name)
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
  c(list(X = send_candidates(x, problem$skipped, options), y = send_by_row(problem$y, x, "y")),
    send_options(options, x))
}

with_seed <- function(options) {
  if (is.null(options[["seed"]])) options$seed <- sample.int(.Machine$integer.max, 1)
  options
}
