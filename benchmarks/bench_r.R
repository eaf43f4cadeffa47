# What the R front end adds to the same call from Python, and R's XICOR beside it: `make bench-r`.
library(pyscreenr)

invisible(xi(1:5, 1:5))
python <- reticulate::py_run_string("
import time, numpy as np, pyscreen as ps

def load(values, response, names):
    global X, y
    X, y = np.array(values, order='F'), np.array(response)
    X = X if names is None else ps.Table(X, names)

def seconds(function, method):
    start = time.perf_counter()
    getattr(ps, function)(X, y, method)
    return time.perf_counter() - start
", local = FALSE)

seconds <- function(code) {
  start <- Sys.time()
  code
  as.double(Sys.time() - start, units = "secs")
}

print_row <- function(...) {
  cells <- lapply(list(...), function(cell) if (is.numeric(cell)) signif(cell, 3) else cell)
  cat("|", paste(cells, collapse = " | "), "|\n")
}

# The two take turns, so that drift affects both alike. Returns R's best time.
compare <- function(input, x, y, name, method, repeats = 9) {
  from_r <- match.fun(paste0(name, "_features"))
  times <- replicate(repeats, c(seconds(from_r(x, y, method)), python$seconds(name, method)))
  best <- apply(times, 1, min)
  print_row(input, paste(name, method), 1000 * best[1], 1000 * best[2], best[1] / best[2])
  invisible(best[1])
}

simulate <- function(n, p, named = TRUE) {
  x <- rnorm(n * p)
  dim(x) <- c(n, p)
  if (named) colnames(x) <- paste0("gene", seq_len(p))
  y <- x[, 1] - x[, 2] + rnorm(n)
  python$load(x, y, colnames(x))
  list(x = x, y = y)
}

set.seed(0)
cat("\n### From R and from Python\n\n| Input | Call | R, ms | Python, ms | Ratio |\n|---|---|---|---|---|\n")
d <- simulate(1500, 20000)
ours <- compare("1,500 × 20,000", d$x, d$y, "screen", "xi")
compare("1,500 × 20,000", d$x, d$y, "screen", "omnibus")
compare("1,500 × 20,000", d$x, d$y, "select", "gc-ss")
compare("the same, as a data frame in R", as.data.frame(d$x), d$y, "screen", "omnibus", 3)
theirs <- seconds(for (k in seq_len(ncol(d$x))) XICOR::xicor(d$x[, k], d$y))

d <- simulate(200000, 200)
compare("200,000 × 200", d$x, d$y, "screen", "omnibus", 5)
for (named in c(FALSE, TRUE)) {
  d <- simulate(100, 500000, named)
  compare(paste("100 × 500,000,", if (named) "named" else "unnamed"), d$x, d$y, "screen", "omnibus", 5)
}
d <- simulate(100, 100)
compare("100 × 100", d$x, d$y, "screen", "omnibus", 200)

cat("\n### Beside XICOR", format(packageVersion("XICOR")), "on each column of 1,500 × 20,000\n\n")
cat("| XICOR, s | screen_features(method = \"xi\"), s | Speed-up |\n|---|---|---|\n")
print_row(theirs, ours, theirs / ours)
