# Formulas are read here, because terms() builds a table of p by p cells and overflows its stack.

resolve_formula <- function(x, y, data) {
  if (inherits(y, "formula") && is.null(data)) return(resolve_formula(y, NULL, x)) # from a pipe
  if (!inherits(x, "formula")) {
    if (!is.null(data)) refuse("data goes with a formula, such as y ~ .; x is not one")
    if (is.null(y)) refuse("y is missing; pass a value for each row of x")
    skipped <- integer()
    # By value, so that it may be a Surv; a misspelt name goes on to Python for a suggestion.
    if (is.data.frame(x) && is_name(y) && sum(names(x) == y) == 1) {
      skipped <- which(variable_names(x) == y)
      y <- x[[y]]
    }
    return(list(x = x, y = y, outcome = skipped, skipped = skipped))
  }
  if (!is.null(data) && !is.null(y)) refuse("y must be left out: the formula names the response")
  if (is.null(data)) data <- y
  if (length(x) != 3) refuse("the formula needs a response on its left, as in y ~ .")
  if (is.null(colnames(data))) refuse("a formula needs data, a data frame or a matrix with names")

  variables <- variable_names(data)
  outcome <- which(variables %in% all.vars(x[[2]]))
  features <- setdiff(formula_columns(x[[3]], variables), outcome)
  if (!length(features)) refuse("the formula leaves no features; write y ~ . for all columns")
  scope <- sapply(unique(variables[outcome]), column_of, data = data, simplify = FALSE)
  y <- eval(x[[2]], scope, environment(x))
  list(x = data, y = y, outcome = outcome, skipped = setdiff(seq_along(variables), features))
}

# The positions among `names` that a right-hand side picks.
formula_columns <- function(side, names) {
  # A loop, since a + b + ... nests as deep as it is long.
  terms <- list()
  signs <- logical()
  while (is_call_to(side, c("+", "-"))) {
    terms[[length(terms) + 1]] <- side[[length(side)]]
    signs[length(terms)] <- is_call_to(side, "+")
    side <- if (length(side) == 3) side[[2]] else 0
  }
  terms <- rev(c(terms, side))
  signs <- rev(c(signs, TRUE))
  labels <- vapply(terms, function(term) if (is.name(term)) as.character(term) else "", "")
  named <- split(seq_along(names), factor(names, unique(labels)))[match(labels, unique(labels))]

  picked <- logical(length(names))
  for (k in seq_along(terms)) {
    at <- named[[k]]
    if (!length(at) || !nzchar(labels[k])) at <- other_term(terms[[k]], names)
    picked[at] <- signs[k]
  }
  which(picked)
}

other_term <- function(term, names) {
  if (identical(term, quote(.))) return(seq_along(names))
  if (is_call_to(term, "(")) return(formula_columns(term[[2]], names))
  if (is.numeric(term)) return(integer()) # the intercept, which no method here has a use for
  if (is.name(term)) refuse("the formula names '", as.character(term), "', which is not in data")
  refuse("the formula may only add and remove columns, so ", deparse1(term), " cannot be used; ",
         "make it a column of data")
}

is_call_to <- function(expression, functions) {
  is.call(expression) && is.name(expression[[1]]) && as.character(expression[[1]]) %in% functions
}
