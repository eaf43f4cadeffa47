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
