test_that("NA in an integer or logical matrix is a missing cell", {
  d <- simulate()
  for (x in list(array(as.integer(round(d$x)), dim(d$x)), unname(d$x > 0))) {
    x[1:30, 2] <- NA
    result <- screen_features(x, d$y)
    expect_identical(result$n_observed[1:3], c(120L, 90L, 120L))
    expect_equal(result$scores, scores_of(x + 0, d$y))
    expect_equal(result$scores, scores_of(as.data.frame(x), d$y))
    expect_equal(xi(x, d$y)[2], xi(x[-(1:30), 2], d$y[-(1:30)]))
    expect_equal(select_features(x, d$y)$coef, select_features(x + 0, d$y)$coef)
  }
})

test_that("NA in any kind of y leaves its row out", {
  d <- simulate()
  high <- d$y > 0
  words <- ifelse(high, "yes", "no")
  for (y in list(d$y, as.integer(rank(d$y)), high, words, factor(words))) {
    y[1:5] <- NA
    result <- screen_features(d$x, y)
    expect_identical(result$n_dropped, 5L)
    expect_equal(unname(result$scores), scores_of(d$x[-(1:5), ], y[-(1:5)]))
  }
  expect_identical(screen_features(d$x, ifelse(high, "NA", "EU"))$n_dropped, 0L)
})

test_that("factors keep the order of their levels", {
  d <- simulate()
  grade <- cut(d$y, 3, c("low", "middle", "high"), ordered_result = TRUE)
  expect_equal(scores_of(d$x, grade, "spearman"), scores_of(d$x, as.integer(grade), "spearman"))
  expect_equal(xi(grade, d$y), xi(as.integer(grade), d$y))
  expect_refusal(screen_features(d$x, factor(grade, ordered = FALSE), "pearson"), "ordered factor")
  outcome <- factor(ifelse(d$y > 0, "alive", "dead"), c("dead", "alive"))
  expect_gt(c_index(d$y, outcome), 0.99)
})

test_that("a matrix keeps its names, and unnamed columns count from V1", {
  d <- simulate()
  expect_named(screen_features(d$x, d$y)$scores, colnames(d$x))
  fit <- select_features(unname(d$x), d$y, given = 1)
  expect_named(coef(fit), c("V2", "V5", "V9", "V1"))
  expect_output(print(fit), "given V1\n")
  d$x[4, 3] <- Inf
  expect_refusal(screen_features(unname(d$x), d$y, "pearson"), "^x .* column 'V3'")
  colnames(d$x) <- paste0("x", 1:40)
  expect_refusal(screen_features(d$x, d$y, "pearson"), "column 'x3'")
  colnames(d$x)[1] <- `Encoding<-`("caf\xe9", "UTF-8")
  expect_refusal(screen_features(d$x, d$y), "not valid text")
})

test_that("whole doubles are counts, and vectors of length one are vectors", {
  d <- simulate()
  expect_length(screen_features(d$x, d$y, keep = 20)$selected, 20)
  expect_refusal(screen_features(d$x, d$y, keep = 20.5), "keep must be a whole number")
  expect_refusal(screen_features(d$x, d$y, bandit = NA), "bandit must be a single value")
  expect_refusal(screen_features(d$x, d$y, bandit = "yes"), "TRUE or FALSE")
  expect_identical(screen_features(d$x[, 2, drop = FALSE], d$y)$selected_names, "gene2")
  fit <- select_features(d$x, d$y, given = d$x[, 1]^2)
  expect_equal(predict(fit, d$x[1, , drop = FALSE], given = d$x[1, 1]^2),
               predict(fit, d$x, given = d$x[, 1]^2)[1])
})

test_that("sparse matrices give the dense result", {
  d <- simulate()
  x <- d$x * (d$x > 0.5)
  x[3, 2] <- NA
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  for (class in c("CsparseMatrix", "RsparseMatrix", "TsparseMatrix", "denseMatrix")) {
    expect_equal(screen_features(methods::as(sparse, class), d$y)$scores, screen_features(x, d$y)$scores)
  }
  expect_equal(scores_of(sparse > 1, d$y), scores_of(x > 1, d$y))
  square <- crossprod(x[-3, ]) * (abs(cor(x[-3, ])) > 0.1)
  expect_equal(xi(Matrix::Matrix(square, sparse = TRUE), 1:40), xi(square, 1:40))
  fit <- select_features(sparse, d$y)
  expect_equal(predict(fit, sparse), predict(fit, x))
})

test_that("a data frame's columns keep their kinds and places", {
  d <- simulate()
  site <- c("Oslo", "Lima", "Pune")[cut(d$y, 3)]
  frame <- data.frame(
    id = paste0("s", 1:120), count = as.integer(rank(d$x[, 2])), site = site, value = d$x[, 5],
    day = as.Date("2020-01-01") + rank(d$x[, 9]), place = factor(site), flag = d$x[, 1] > 0
  )
  frame$scaled <- scale(d$x[, 3])
  result <- screen_features(frame, d$y)
  numbers <- cbind(d$x[, c(2, 5, 9)], d$x[, 1] > 0, d$x[, 3])
  expect_equal(unname(result$pvalues[c(2, 4, 5, 7, 8)]), unname(screen_features(numbers, d$y)$pvalues))
  expect_equal(result$scores[["site"]], result$scores[["place"]])
  expect_false("id" %in% as.data.frame(result)$feature)
  frame$value <- replace(as.character(frame$value), 7, "oops")
  expect_refusal(screen_features(frame, d$y), "'value' of x .* 'oops' in row 7;.* NA .* a factor")
  expect_refusal(screen_features(as.matrix(frame), d$y), "pass the data frame itself")
})

test_that("Surv is a censored response", {
  d <- simulate()
  event <- rep(c(TRUE, TRUE, FALSE), 40)
  y <- survival::Surv(exp(d$y), event + 1)
  expect_match(screen_features(d$x, y)$response, "censored, 80 events")
  expect_equal(c_index(d$x[, 2], y), survival::concordance(y ~ d$x[, 2])$concordance)
  expect_refusal(screen_features(d$x, survival::Surv(rep(0, 120), exp(d$y), event)), "counting")
  expect_refusal(screen_features(d$x, cbind(d$y, event)), "Surv\\(time, event\\)")
})

test_that("given takes names, positions from 1, or values", {
  d <- simulate()
  expected <- select_features(d$x[, -2], d$y, given = d$x[, 2])
  for (given in list("gene2", 2, 2L)) {
    expect_equal(unname(coef(select_features(d$x, d$y, given = given))), unname(coef(expected)))
  }
  sex <- factor(rep(c("m", "f"), 60), c("m", "f"))
  expect_named(select_features(d$x, d$y, given = data.frame(sex))$given_coef, "sex=f")
  for (given in list(0, 41, 1.5, NA_real_)) {
    expect_refusal(select_features(d$x, d$y, given = given), "from 1 to 40")
  }
  expect_refusal(select_features(d$x, d$y, given = "gen2"), "did you mean 'gene2'")
})

test_that("rows named in another order are never paired silently", {
  d <- simulate()
  rownames(d$x) <- names(d$y) <- paste0("s", 1:120)
  expect_identical(screen_features(d$x, d$y)$n_samples, 120L)
  expect_refusal(screen_features(d$x, rev(d$y)), "another order")
  expect_refusal(screen_features(d$x, d$y, given = d$x[120:1, 1:2]), "another order")
  expect_refusal(screen_features(t(d$x), d$y), "transpose x")
})

test_that("a formula picks columns, whose positions stay those of the data", {
  d <- simulate()
  frame <- data.frame(y = d$y, d$x, status = 1)
  frame$notes <- as.list(1:120)
  fit <- select_features(survival::Surv(exp(y), status) ~ . - notes, frame)
  expect_identical(names(frame)[fit$selected], c("gene2", "gene5", "gene9"))
  expect_identical(fit$n_tested, 40L)
  expect_equal(predict(fit, rev(frame)), predict(fit, d$x))
  picked <- function(formula, ...) {
    sort(as.data.frame(screen_features(formula, data = frame[1:5], ...))$position)
  }
  expect_identical(picked(y ~ gene3 + gene1 - 1), c(2L, 4L))
  expect_identical(picked(y ~ . - (gene1 + gene2) + gene1), c(2L, 4L, 5L))
  expect_identical(picked(log(y^2) ~ gene1 + gene2, given = "gene4"), 2:3)
  expect_identical(screen_features(y ~ ., cbind(y = d$y, d$x))$n_tested, 40L)
  expect_refusal(picked(y ~ gene1 * gene2), "gene1 \\* gene2 cannot be used")
  expect_refusal(picked(y ~ gene99), "'gene99', which is not in data")
  expect_refusal(screen_features(y ~ ., frame), "column 'notes' of x")
})

test_that("a formula copes with 20,000 columns", {
  d <- simulate(30, 20000)
  frame <- data.frame(d$x, y = d$y)
  expected <- screen_features(d$x, d$y)$selected
  expect_identical(screen_features(y ~ ., frame)$selected, expected)
  written_out <- reformulate(colnames(d$x)[1:5000], "y") # R itself cannot make a much longer one
  expect_identical(screen_features(written_out, frame)$n_tested, 5000L)
})

test_that("a data frame may come first, from a pipe", {
  d <- simulate()
  frame <- data.frame(d$x, y = d$y)
  expect_identical((frame |> select_features(y ~ .))$selected, c(2L, 5L, 9L))
})

test_that("each column of a matrix in a data frame is a feature", {
  d <- simulate()
  frame <- data.frame(batch = c("a", "b"), NIR = I(d$x[, 1:30]), octane = d$y, rest = I(unname(d$x[, 31:40])))
  fit <- select_features(octane ~ NIR, frame, given = "batch")
  expect_identical(fit$selected_names, c("NIR.gene2", "NIR.gene5", "NIR.gene9"))
  expect_identical(fit$n_tested, 30L)
  plain <- select_features(d$x[, 1:30], d$y, given = frame["batch"])
  expect_equal(predict(fit, frame[1:3, ]), predict(plain, d$x[, 1:30], given = frame["batch"])[1:3], ignore_attr = TRUE)
  screen <- screen_features(frame, "octane", given = "rest")
  expect_identical(screen$given_names, paste0("rest.", 1:10))
  expect_equal(unname(screen$scores[2:31]), scores_of(d$x[, 1:30], d$y, given = d$x[, 31:40]))
})

test_that("dates and durations predict alike in any unit", {
  d <- simulate()
  frame <- data.frame(
    day = as.Date("2020-01-01") + round(30 * d$x[, 2]), wait = as.difftime(d$x[, 5], units = "days"),
    stay = as.difftime(d$x[, 9], units = "weeks")
  )
  fit <- select_features(frame, d$y, given = "stay")
  expect_identical(fit$selected, 1:2)
  other <- transform(frame, day = as.POSIXct(day, tz = "UTC"))
  units(other$wait) <- "hours"
  units(other$stay) <- "mins"
  expect_equal(predict(fit, other), predict(fit, frame))
})

test_that("the penalty may be written as SIS writes it", {
  d <- simulate()
  expect_identical(select_features(d$x, d$y, "isis", penalty = "MCP")$settings$penalty, "mcp")
})

test_that("an error says where its cause lies, counting from 1", {
  d <- simulate()
  frame <- data.frame(row = replace(as.character(d$x[, 1]), 7, "None"), d$x)
  error <- expect_refusal(screen_features(frame, d$y), "'row' of x .* 'None' in row 7")
  expect_identical(error[c("argument", "column", "row")], list(argument = "x", column = "row", row = 7L))
  expect_refusal(screen_features(d$x, d$y, kepe = 3), "'kepe' is not an option")
})
