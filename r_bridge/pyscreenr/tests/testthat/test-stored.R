# Made by pyscreenr 0.1.0, with what it then predicted and printed.
stored <- readRDS(test_path("stored", "format-1.rds"))

test_that("fits of format 1 predict as they did", {
  for (name in names(stored$fits)) {
    fit <- stored$fits[[name]]
    rows <- if (name == "unnamed") stored$x else stored$frame
    expect_equal(predict(fit, rows), stored$predicted[[name]], tolerance = 1e-12, label = name)
    expect_equal(coef(fit), stored$coefficients[[name]], tolerance = 0)
  }
})

test_that("their reports leave out the tests on the unit sphere, and keep those of a likelihood", {
  for (level in c(0.95, 0.8)) {
    report <- summary(stored$fits$given, level = level)
    expect_identical(report$table$feature, c("X2", "X5", "sex=m"))
    expect_false(any(c("pvalue", "lower") %in% names(report$table)))
    expect_true(all(is.na(confint(stored$fits$given, level = level))))
    expect_equal(summary(stored$fits$isis, level = level)$table$pvalue, stored$fits$isis$table$pvalue)
  }
  expect_output(print(stored$fits$empty), "The fit is empty")
})

test_that("other results of format 1 print and tabulate as they did", {
  for (name in names(stored$others)) {
    expect_identical(utils::capture.output(print(stored$others[[name]])), stored$printed[[name]])
    expect_identical(as.data.frame(stored$others[[name]]), stored$tables[[name]])
  }
})

test_that("every result of format 1 plots", {
  withr::local_pdf(NULL)
  for (result in c(stored$fits, stored$others)) expect_no_warning(plot(result))
  expect_no_warning(plot(stored$fits$isis, "path"))
  expect_no_warning(plot(stored$others$screen, "features", data = stored$frame, response = stored$y))
})
