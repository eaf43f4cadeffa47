# The columns of x. A data frame may hold a matrix, such as spectra, of which each column counts.

column_widths <- function(frame) {
  widths <- rep(1L, length(frame))
  for (at in which(lengths(unclass(frame), use.names = FALSE) != nrow(frame))) {
    values <- .subset2(frame, at)
    if (is.matrix(values) && !inherits(values, "Surv")) widths[at] <- ncol(values)
  }
  widths
}

# For each column, the name by which a formula knows it.
variable_names <- function(x) if (is.data.frame(x)) rep(names(x), column_widths(x)) else colnames(x)

# As as.matrix() names them: NIR.900 is column 900 of the matrix NIR.
column_names <- function(x) {
  if (!is.data.frame(x)) return(colnames(x))
  widths <- column_widths(x)
  names <- rep(names(x), widths)
  for (at in which(widths > 1)) {
    inner <- colnames(.subset2(x, at))
    own <- sum(widths[seq_len(at - 1)]) + seq_len(widths[at])
    names[own] <- paste(names[own], if (is.null(inner)) seq_along(own) else inner, sep = ".")
  }
  names
}

# The column at a position, or of a name.
column_of <- function(data, at) {
  if (!is.data.frame(data)) return(data[, at])
  if (is.character(at)) return(data[[at]])
  widths <- column_widths(data)
  holder <- which(cumsum(widths) >= at)[1]
  if (widths[holder] == 1) data[[holder]] else data[[holder]][, at - sum(widths[seq_len(holder - 1)])]
}
