test_that("the functions have Python's options, with its defaults", {
  defaults_of <- reticulate::py_eval("lambda f: {
    p.name.lower(): 'required' if p.default is p.empty else p.default
    for p in __import__('inspect').signature(f).parameters.values()
    if p.kind != p.VAR_KEYWORD and p.name != 'self'}")
  pairs <- list(
    screen = screen_features, select = select_features, xi = xi, concordance = c_index,
    smoothed_concordance = smoothed_c_index, cross_validate = cross_validate_selection,
    stability = selection_stability, associate = associate_features, markers = find_markers,
    interactions = screen_interactions
  )
  for (name in names(pairs)) {
    theirs <- defaults_of(ps[[name]])
    ours <- as.list(formals(pairs[[name]]))
    named <- setdiff(names(ours), c("data", "..."))
    expect_in(named, names(theirs))
    if (!"..." %in% names(ours)) expect_setequal(named, names(theirs))
    shared <- setdiff(named, c("x", "y", "z", "h", "score", "classes", "seed"))
    expect_equal(lapply(ours[shared], eval), theirs[shared], label = name)
  }
  expect_equal(as.list(formals(predict.pyscreen_fit))[c("given", "type")],
               defaults_of(reticulate::import("pyscreen.results.selection")$SelectResult$predict)[c("given", "type")])
})

test_that("screens equal Python's, plus one for positions", {
  d <- simulate()
  for (method in names(reticulate::import("pyscreen.screening.methods")$METHODS)) {
    ours <- screen_features(d$x, d$y, method, keep = 5, seed = 3)
    theirs <- ps$screen(d$x, array(d$y), method, keep = 5, seed = 3)
    expect_identical(unname(ours$scores), c(theirs$scores))
    expect_identical(unname(ours$qvalues), c(theirs$qvalues))
    expect_identical(ours$ranking, as.integer(theirs$ranking + 1))
    expect_identical(ours$selected, as.integer(theirs$selected + 1))
    expect_identical(ours$selected_names, colnames(d$x)[ours$selected])
    expect_named(as.data.frame(ours), names(theirs$table()))
  }
})

test_that("fits equal Python's, plus one for positions", {
  d <- simulate()
  for (method in c("adaptive", "gc-ss", "pc-ss", "psc", "isis")) {
    ours <- select_features(d$x, d$y, method, given = 1, start = 7, seed = 3)
    theirs <- ps$select(d$x, array(d$y), method, given = list(0), start = list(6), seed = 3)
    expect_identical(ours$selected, as.integer(theirs$selected + 1))
    expect_identical(ours$path_features, as.integer(theirs$path_features + 1))
    expect_identical(ours$history[[1]]$admitted, 7L)
    expect_identical(unname(ours$coef), c(theirs$coef))
    expect_identical(predict(ours, d$x), c(theirs$predict(d$x)))
    expect_identical(unname(confint(ours, level = 0.8, standardised = TRUE)[, 1]),
                     c(theirs$table(0.8)$lower))
  }
})

test_that("resampling equals Python's", {
  d <- simulate()
  d$y[3] <- NA
  groups <- rep(1:40, 3)
  ours <- cross_validate_selection(d$x, d$y, folds = 3, groups = groups, admit = 2, seed = 1)
  theirs <- ps$cross_validate(d$x, array(d$y), folds = 3, groups = groups, admit = 2, seed = 1)
  expect_identical(ours$concordance, theirs$concordance)
  expect_identical(ours$folds, replace(as.integer(theirs$folds + 1), 3, NA))
  ours <- selection_stability(d$x, d$y, subsamples = 6, seed = 1)
  theirs <- ps$stability(d$x, array(d$y), subsamples = 6, seed = 1)
  expect_identical(unname(ours$frequencies), c(theirs$frequencies))
  expect_setequal(ours$selected_names, c("gene2", "gene5", "gene9"))
  expect_refusal(selection_stability(d$x, d$y, "gc-ss", 6), "must be named")
  expect_refusal(selection_stability(d$x, d$y, amdit = 2), "'amdit' is not an option")
})

test_that("the measures give known values", {
  y <- c(3, 1, 4, 1, 5, 9, 2)
  x <- cbind(a = c(0.5, 0.1, 0.9, 0.3, 0.7, 0.8, 0.2), b = c(0, 0, 1, 0, 2, 2, 1), c = 7)
  expect_equal(xi(x, y), c(a = 37 / 100, b = 187 / 600, c = 0))
  expect_equal(xi(x[, 1], y), 0.37)
  expect_named(xi(x, y, test = "asymptotic"), c("statistic", "sd", "pvalue"))
  life <- survival::Surv(c(2, 4, 4, 4, 7, 9), c(1, 1, 0, 1, 0, 1))
  expect_equal(c_index(c(1, 5, 2, 3, 3, 6), life), 7.5 / 11)
  expect_equal(c_index(c(1, 5, 2, 3, 3, 6), life, reverse = TRUE), 3.5 / 11)
  pairs <- outer(y, y, ">") * pnorm(outer(x[, 1], x[, 1], "-") / 0.2)
  expect_equal(smoothed_c_index(x[, 1], y, 0.2)$value, sum(pairs) / 42)
})

test_that("set.seed() governs what is random", {
  d <- simulate()
  run <- function(seed) {
    set.seed(seed)
    scores_of(round(d$x), d$y, "cr-sis")
  }
  expect_identical(run(1), run(1))
  expect_false(identical(run(1), run(2)))
  expect_identical(screen_features(d$x, d$y, seed = 2^40)$settings$seed, 2^40)
})

test_that("x is copied neither by R nor by Python", {
  tracer <- reticulate::import("tracemalloc")
  set.seed(1)
  y <- rnorm(2000)
  dense <- matrix(runif(6e6), 2000)
  inputs <- list(dense, matrix(sample.int(6e6), 2000), as.data.frame(dense),
                 Matrix::Matrix(dense * (dense > 0.5), sparse = TRUE))
  for (x in inputs) {
    screen_features(x[, 1:5], y)
    before <- gc(reset = TRUE)["Vcells", "max used"]
    tracer$start()
    screen_features(x, y, n_jobs = 1, memory = "4MB")
    peak <- tracer$get_traced_memory()[[2]]
    tracer$stop()
    growth <- 8 * (gc()["Vcells", "max used"] - before)
    expect_lt(growth + peak, object.size(x) / 3)
  }
})

test_that("it works in forked children, after threads have run in the parent", {
  skip_on_os("windows")
  d <- simulate(500, 2000)
  run <- function(seed) {
    list(screen_features(d$x, d$y, n_jobs = 2, seed = seed)$ranking,
         select_features(d$x, d$y, n_jobs = 2, seed = seed)$selected)
  }
  expected <- lapply(1:2, run)
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), expected)
})

test_that("it works beside data.table's threads", {
  d <- simulate()
  data.table::setDTthreads(2)
  sorted <- function() data.table::setorder(data.table::data.table(a = runif(2e5)), "a")$a
  expect_false(is.unsorted(sorted()))
  table <- data.table::data.table(d$x, y = d$y)
  expect_equal(scores_of(y ~ ., table)[1:40], scores_of(d$x, d$y))
  expect_false(is.unsorted(sorted()))
})

test_that("the designs of the rows, and the slopes of lm", {
  d <- simulate()
  cage <- rep(1:30, each = 4)
  kinship <- tcrossprod(matrix(rnorm(120 * 200), 120)) / 200
  for (design in list(list(groups = cage), list(serial = TRUE), list(kinship = TRUE), list(kinship = kinship))) {
    ours <- do.call(screen_features, c(list(d$x, d$y, seed = 0), design))
    expect_equal(unname(ours$pvalues), c(do.call(ps$screen, c(list(d$x, array(d$y)), design))$pvalues))
  }
  frame <- data.frame(d$x, y = d$y, cage = factor(cage))
  expect_equal(screen_features(y ~ . - cage, frame, groups = "cage")$pvalues[1:40],
               screen_features(d$x, d$y, groups = cage)$pvalues)
  best <- as.data.frame(screen_features(d$x, d$y, "pearson"))[1, ]
  expect_equal(unname(unlist(best[startsWith(names(best), "slope")])),
               unname(coef(summary(lm(d$y ~ d$x[, best$position])))[2, 1:2]))
})
