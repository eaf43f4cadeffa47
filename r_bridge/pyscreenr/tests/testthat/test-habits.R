test_that("coef, confint and vcov are on one scale, which for a Gaussian fit is lm's", {
  d <- simulate(300)
  frame <- data.frame(d$x %*% diag(1:40), y = 7 * d$y)
  fit <- select_features(y ~ ., frame, "isis", tune = "ebic")
  least_squares <- lm(formula(fit), frame)
  expect_equal(coef(fit), coef(least_squares), tolerance = 1e-4)
  expect_equal(confint(fit)[-1, ], confint(least_squares)[-1, ], tolerance = 0.01)
  expect_equal(diag(vcov(fit))[-1] / diag(vcov(least_squares))[-1], rep(1, 3), tolerance = 0.3, ignore_attr = TRUE)
  expect_equal(fitted(fit), fitted(least_squares), tolerance = 1e-4, ignore_attr = TRUE)
  expect_identical(nobs(fit), 300L)

  frame$y <- frame$y + 7 * (d$x[, 1]^2 + (frame$site <- c(0, 1, 2)) %% 2)
  fit <- select_features(y ~ ., transform(frame, site = factor(site)))
  expect_setequal(fit$terms$kind, c("line", "curve", "factor"))
  for (standardised in c(FALSE, TRUE)) {
    estimates <- coef(fit, standardised = standardised)
    bounds <- confint(fit, standardised = standardised)
    expect_identical(rownames(bounds), names(estimates))
    expect_equal(rowMeans(bounds), estimates, tolerance = 0.01)
    errors <- sqrt(diag(vcov(fit, standardised = standardised)))
    expect_equal((bounds[, 2] - bounds[, 1]) / errors, rep(2 * 1.96, 5), tolerance = 0.02, ignore_attr = TRUE)
  }
})

test_that("fitted values and residuals add up to any kind of y", {
  d <- simulate()
  d$y[3] <- NA
  fit <- select_features(d$x, d$y)
  expect_equal(fitted(fit), predict(fit, d$x, type = "response"))
  expect_equal(fitted(fit) + residuals(fit), d$y)
  for (y in list(d$y > 0, 1 + (d$y > 0), factor(d$y > 0, labels = c("well", "ill")))) {
    fit <- select_features(d$x, y)
    expect_equal(fitted(fit) + residuals(fit), as.double(d$y > 0))
  }
  classes <- cut(d$y, 3, c("low", "middle", "high"))
  fit <- select_features(d$x, classes)
  expect_equal((fitted(fit) + residuals(fit))[, "high"], as.double(classes == "high"))
  expect_identical(colnames(fitted(fit)), levels(predict(fit, d$x, type = "class")))
})

test_that("a censored y has coxph's martingale residuals, and survival curves", {
  d <- simulate(300)
  frame <- data.frame(d$x, time = rexp(300) * exp(d$y), status = runif(300) < 0.8)
  fit <- select_features(survival::Surv(time, status) ~ ., frame, "isis", tune = "ebic")
  cox <- survival::coxph(formula(fit), frame, ties = "breslow")
  expect_gt(cor(residuals(fit), residuals(cox)), 0.99)
  curves <- predict(fit, frame[1:2, ], type = "survival", times = c(0.5, 2))
  expect_identical(colnames(curves), c("0.5", "2"))
  expect_equal(curves, t(summary(survival::survfit(cox, frame[1:2, ]), c(0.5, 2))$surv),
               tolerance = 0.05, ignore_attr = TRUE)
})

test_that("update changes options and the formula, in which a dot stays a dot", {
  d <- simulate()
  frame <- data.frame(d$x, y = d$y)
  model <- y ~ . - gene1
  fit <- select_features(model, data = frame, seed = 1)
  expect_identical(deparse(formula(fit)), "y ~ gene2 + gene5 + gene9")
  expect_identical(update(fit, method = "isis")$method, "isis")
  smaller <- update(fit, -. ~ . - gene5)
  expect_identical(smaller$n_tested, 38L)
  expect_lt(coef(smaller)[["gene2"]], 0)
  expect_identical(update(frame |> screen_features(y ~ .), ~ . - gene2, keep = 1)$n_tested, 39L)
  expect_lt(object.size(do.call(screen_features, list(d$x, d$y))), object.size(d$x))
})

test_that("a term without one weight prints a blank for it", {
  d <- simulate()
  printed <- capture.output(select_features(d$x, d$y + 2 * d$x[, 9]^2))
  expect_match(printed, "gene9: curved", all = FALSE)
  expect_no_match(printed, "NaN|NA")
})

test_that("mistakes are reported in R's terms", {
  d <- simulate()
  frame <- data.frame(d$x, y = d$y)
  expect_error(screen_features(d$x, d$y, n_jobs = 0), "not 0$")
  expect_error(screen_features(frame, "y", given = "y"), "'y' is the response")
  expect_error(select_features(y ~ ., frame, given = ncol(frame)), "'y' is the response")
})

test_that("broom's verbs give its columns", {
  d <- simulate()
  frame <- data.frame(d$x, y = d$y)
  fit <- select_features(y ~ ., frame)
  tidied <- generics::tidy(fit, conf.int = TRUE)
  expect_named(tidied, c("term", "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"))
  expect_equal(tidied$conf.low, unname(confint(fit)[, 1]))
  expect_identical(generics::glance(fit)$nobs, 120L)
  augmented <- generics::augment(fit, frame)
  expect_equal(augmented$.fitted + augmented$.resid, frame$y)
  expect_equal(generics::augment(fit, newdata = frame[1:3, ])$.fitted, augmented$.fitted[1:3], ignore_attr = TRUE)
  expect_in(c("term", "p.value"), names(generics::tidy(screen_features(y ~ ., frame))))
})

test_that("a fit for prediction has its held-out performance, intervals and plots", {
  d <- simulate()
  fit <- select_features(d$x, d$y, goal = "predict")
  expect_output(print(fit), "Out-of-fold C-index 0.9.*and 30 more")
  expect_error(confint(fit), "no intervals for its weights", class = "pyscreen_error")
  errors <- generics::tidy(fit)$std.error
  expect_true(all(is.na(errors) & !is.nan(errors)))
  expect_identical(generics::glance(fit)$cv.concordance, fit$performance$concordance)
  bounds <- predict(fit, d$x, type = "interval", level = 0.8)
  expect_gt(mean(bounds[, "lower"] < d$y & d$y < bounds[, "upper"]), 0.7)
  classes <- select_features(d$x, cut(d$y, 3), goal = "predict", max_features = 3)
  expect_identical(dimnames(coef(classes)), list(c("gene2", "gene5", "gene9"), classes$classes))
  expect_identical(nrow(generics::tidy(classes)), 9L)
  life <- select_features(d$x, survival::Surv(exp(d$y), d$x[, 1] < 1), goal = "predict")
  withr::local_pdf(NULL)
  for (type in c("coefficients", "calibration", "sizes", "survival")) expect_no_warning(plot(life, type))
  expect_refusal(plot(fit, "survival"), "censored")
})
