test_that("results are plain lists, and a saved fit predicts in a new session", {
  d <- simulate()
  frame <- data.frame(d$x, sex = factor(rep(c("m", "f"), 60)), y = d$y)
  fit <- select_features(y ~ ., frame, given = "sex")
  for (result in list(fit, screen_features(d$x, d$y), cross_validate_selection(d$x, d$y))) {
    expect_true(all(rapply(unclass(result), function(part) is.null(part) || is.atomic(part))))
  }
  saved <- tempfile()
  saveRDS(list(fit = fit, frame = frame, expected = predict(fit, frame)), saved)
  code <- sprintf("with(readRDS(%s), cat(identical(predict(fit, frame), expected)))", deparse(saved))
  expect_match(in_new_session(code), "TRUE$")
})

test_that("coefficients reproduce the predictions", {
  d <- simulate()
  fit <- select_features(d$x, d$y, "isis", tune = "ebic")
  expect_named(coef(fit), c("(Intercept)", "gene2", "gene5", "gene9"))
  expect_equal(predict(fit, d$x), c(cbind(1, d$x[, fit$selected]) %*% coef(fit)))
  expect_equal(predict(fit, d$x, type = "risk"), -predict(fit, d$x))
  expect_identical(colnames(confint(fit, "gene5", level = 0.9)), c("5 %", "95 %"))
  expect_refusal(predict(fit), "newdata")
  expect_refusal(predict(fit, d$x[, -2]), "'gene2'")
  expect_refusal(predict(fit, unname(d$x[, -2])), "^newdata has 39 columns, but the fit's x had")
})

test_that("summaries show the features and the caveats", {
  d <- simulate()
  expect_output(print(screen_features(d$x, d$y, keep = 12)), "1 +gene.*and 2 more")
  expect_identical(nrow(summary(screen_features(d$x, d$y), top = 20)$table), 20L)
  fit <- select_features(cbind(d$x, X = -d$x[, 5]), d$y)
  expect_identical(fit$duplicates$gene5, 41L)
  expect_output(print(fit), "optimistic.*Near-duplicates of gene5: X\\.")
  expect_output(print(summary(fit, level = 0.8)), "80% intervals")
  expect_output(print(cross_validate_selection(d$x, d$y)), "C-index 0\\.[89].*gene2")
})

test_that("an empty fit has every method", {
  d <- simulate()
  fit <- select_features(d$x[, 20:40], d$y)
  expect_identical(fit$selected, integer())
  expect_identical(fit$selected_names, character())
  expect_length(coef(fit), 0)
  expect_length(vcov(fit), 0)
  expect_identical(nrow(generics::tidy(fit)), 0L)
  expect_equal(mean(residuals(fit)), 0, tolerance = 0.05)
  expect_identical(dim(confint(fit, level = 0.9)), c(0L, 2L))
  expect_identical(predict(fit, d$x), numeric(120))
  expect_output(print(fit), "The fit is empty")
})

test_that("every plot draws, and leaves the graphical parameters alone", {
  d <- simulate(2000, 300)
  colnames(d$x)[2] <- strrep("a long name ", 20)
  frame <- data.frame(d$x[, 1:9], site = c("a", "b"))
  life <- survival::Surv(exp(d$y), d$x[, 1] < 1)
  screen <- screen_features(d$x, d$y)
  fit <- select_features(d$x, d$y, given = 1)
  empty <- select_features(d$x[, 20:40], d$y)
  wavy <- d$x[, 1]^2 + d$x[, 3] * d$x[, 4] + (frame$site == "a") + d$x[, 10] / 2
  bent <- select_features(frame, wavy)
  calls <- alist(
    plot(screen, main = "Mine"), plot(screen, "qq"), plot(screen, "volcano"), plot(screen, "manhattan"),
    plot(screen, "manhattan", chromosome = rep(c("X", 10, 2), 100), position = 1:300),
    plot(screen, "features", data = d$x, response = d$y),
    plot(screen_features(frame, life), "features", data = frame, response = life, top = 10),
    plot(screen_features(d$x, d$y, keep = 3, bandit = TRUE, bandit_schedule = "paper"), "bandit"),
    plot(screen_features(d$x[, 20:40], d$y, fdr = 1e-6)),
    plot(fit), plot(fit, "path"), plot(empty), plot(empty, "path"),
    plot(selection_stability(d$x, d$y, subsamples = 2)),
    plot(bent, "terms"), plot(fit, "terms"), plot(select_features(frame, cut(wavy, 3)), "terms"),
    plot(associate_features(d$x, cbind(d$y, wavy))), plot(associate_features(d$x[, 1:30], keep = 9)),
    plot(associate_features(d$x[, 20:30], d$y, fdr = 1e-9)), plot(find_markers(d$x, cut(d$y, 4)))
  )
  for (call in calls) {
    grDevices::pdf(NULL)
    grDevices::dev.control("enable")
    before <- graphics::par("mar", "mfrow")
    expect_no_warning(eval(call))
    expect_gt(length(grDevices::recordPlot()[[1]]), 1)
    expect_equal(graphics::par("mar", "mfrow"), before)
    grDevices::dev.off()
  }
  expect_refusal(plot(screen, "features"), "holds no data")
  expect_refusal(plot(screen, "manhattan", chromosome = 1:3), "each of the 300")
})

test_that("a plot of very many features draws few points", {
  d <- simulate(20, 1e5)
  file <- tempfile()
  grDevices::pdf(file, compress = FALSE, useDingbats = FALSE)
  plot(screen_features(d$x, d$y), "qq")
  grDevices::dev.off()
  expect_lt(file.size(file), 5e5) # all the points would take 20 MB
})
