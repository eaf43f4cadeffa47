test_that("associations are each response's screen, with positions from 1", {
  d <- simulate()
  y <- cbind(a = d$y, b = d$x[, 30]^2 + rnorm(120, sd = 0.1))
  found <- associate_features(d$x, y, fdr = 0.001)
  table <- as.data.frame(found)
  expect_setequal(paste(table$feature, table$response), c("gene2 a", "gene5 a", "gene9 a", "gene30 b"))
  expect_identical(colnames(d$x)[found$features], table$feature)
  expect_identical(table$response_position, found$responses)
  expect_identical(found$best$features[2], 30L)
  expect_equal(found$pvalues[found$responses == 2], screen_features(d$x, y[, 2])$pvalues[[30]])
  expect_identical(found$best_table$response[1], "b")
  expect_output(print(associate_features(unname(d$x), unname(y), keep = 1)), "V30 +V2")
  frame <- data.frame(d$x, y)
  expect_equal(associate_features(frame, c("a", "b"), fdr = 0.001)$pvalues, found$pvalues)
  expect_identical(associate_features(frame, method = "pearson")$n_pairs, 861L)
})

test_that("within limits the pairs to those that lie near each other", {
  d <- simulate()
  found <- associate_features(
    d$x, cbind(d$y, -d$y), within = 1.5, keep = 10,
    feature_loci = data.frame(chromosome = rep(c("1", "X"), each = 20), position = 1:20),
    response_loci = data.frame(chromosome = c("1", "X"), position = c(2, 20))
  )
  expect_setequal(paste(found$features, found$responses), c("1 1", "2 1", "3 1", "39 2", "40 2"))
})

test_that("markers have the AUC of wilcox.test, in matrices named by class and feature", {
  d <- simulate()
  classes <- factor(cut(d$y, 3, c("low", "middle", "high")), c("middle", "low", "high"))
  marks <- find_markers(d$x, classes)
  expect_identical(dimnames(marks$auc), list(levels(classes), colnames(d$x)))
  high <- classes == "high"
  wilcoxon <- wilcox.test(d$x[high, 2], d$x[!high, 2])$statistic
  expect_equal(marks$auc["high", "gene2"], unname(wilcoxon) / sum(high) / sum(!high))
  table <- as.data.frame(marks)
  expect_identical(table$auc, marks$auc[cbind(table$class, table$feature)])
  expect_identical(nrow(summary(marks, top = 2)$table), 6L)
  expect_identical(update(marks, reference = "low")$classes, c("middle", "high"))
  frame <- data.frame(d$x, type = classes)
  expect_identical(find_markers(frame, "type", reference = "middle")$classes, c("low", "high"))
})

test_that("xi takes a matrix on either side", {
  d <- simulate()
  both <- xi(d$x[, 1:3], d$x[, 4:5])
  expect_identical(dimnames(both), list(paste0("gene", 1:3), c("gene4", "gene5")))
  expect_equal(both[, "gene5"], xi(d$x[, 1:3], d$x[, 5]))
  expect_equal(xi(d$x[, 2], d$x[, 4:5]), both["gene2", ])
  expect_equal(xi(d$x[, 1:3], d$y, test = "permutation")$pvalue, screen_features(d$x[, 1:3], d$y, "xi")$pvalues)
})

test_that("interactions are pairs of positions from 1", {
  d <- simulate(300, 20)
  frame <- data.frame(y = d$x[, 3] * d$x[, 7] + rnorm(300), d$x)
  found <- screen_interactions(y ~ ., frame, fdr = 0.001)
  expect_identical(found$pairs, matrix(c(4L, 8L), 1))
  expect_identical(as.data.frame(found)[c("first", "first_position")], data.frame(first = "gene3", first_position = 4L))
  expect_length(screen_interactions(d$x, frame$y, fdr = NULL, keep = 5)$qvalues, 5)
  expect_output(print(screen_interactions(unname(d$x), frame$y)), "V3 +V7")
  withr::local_pdf(NULL)
  expect_no_warning(plot(found))
  expect_no_warning(plot(screen_interactions(d$x, rnorm(300), fdr = 1e-6)))
})
