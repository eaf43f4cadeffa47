invisible(xi(1:5, 1:5)) # starts Python, or fails: no test is skipped for want of it
ps <- reticulate::import("pyscreen")

simulate <- function(n = 120, p = 40) {
  set.seed(1)
  x <- matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("gene", seq_len(p))))
  list(x = x, y = x[, 2] - x[, 5] + x[, 9] + rnorm(n, sd = 0.3))
}

scores_of <- function(...) unname(screen_features(...)$scores)

expect_refusal <- function(code, pattern) expect_error(code, pattern, class = "pyscreen_error")

# What a fresh R session prints, errors included, with these environment variables.
in_new_session <- function(code, ...) {
  script <- tempfile(fileext = ".R")
  writeLines(c("library(pyscreenr)", code), script)
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- withr::with_envvar(
    c(R_TESTS = NA, ...), system2(rscript, shQuote(script), stdout = TRUE, stderr = TRUE)
  )
  paste(output, collapse = "\n")
}
