# A session that has been told of no Python, and has environments of its own.
as_new_user <- function(code, home, ...) {
  in_new_session(
    c(sprintf("setwd(%s)", deparse(home)), code), WORKON_HOME = home, RETICULATE_PYTHON = NA,
    RETICULATE_PYTHONPATH = NA, PYTHONPATH = NA, VIRTUAL_ENV = NA, R_SESSION_INITIALIZED = NA, ...
  )
}

test_that("without pyscreen, saved results still print, and calls say how to install it", {
  d <- simulate()
  home <- withr::local_tempdir()
  saveRDS(list(screen_features(d$x, d$y), select_features(d$x, d$y)), file.path(home, "saved"))
  bare <- file.path(home, "r-reticulate")
  system2(reticulate::py_exe(), c("-m venv --without-pip", shQuote(bare)))
  code <- c("readRDS('saved')", "try(xi(1:5, 1:5))", "cat('started:', reticulate::py_available())")
  expect_match(as_new_user(code, home),
               "Screened 40 features.*Selected 3 of 40.*install_pyscreen.*started: FALSE")
  chosen <- sprintf("Sys.setenv(RETICULATE_PYTHON = %s)", deparse(reticulate::virtualenv_python(bare)))
  expect_match(as_new_user(c(chosen, code), home), "No module named 'pyscreen'.*install_pyscreen")
})

test_that("after install_pyscreen(), a new session finds Python unaided", {
  home <- withr::local_tempdir()
  # To save compiling, this wheel only points at the pyscreen that is being tested.
  name <- "pointer-1-py3-none-any.whl"
  wheel <- reticulate::import("zipfile")$ZipFile(file.path(home, name), "w")
  places <- dirname(dirname(c(ps$`__file__`, reticulate::import("numpy")$`__file__`)))
  wheel$writestr("pointer.pth", paste(places, collapse = "\n"))
  wheel$writestr("pointer-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: pointer\nVersion: 1")
  wheel$writestr("pointer-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
  wheel$writestr("pointer-1.dist-info/RECORD", "")
  wheel$close()
  install <- sprintf("install_pyscreen('%s', python = %s)", name, deparse(reticulate::py_exe()))
  expect_match(as_new_user(install, home, PIP_NO_INDEX = "1"), "Successfully installed pointer")
  expect_match(as_new_user("cat(xi(1:5, 1:5), reticulate::py_exe())", home), "^0.5 .*r-pyscreen")

  # Asking for a Python makes the environment anew, unless that fails.
  marker <- file.path(home, "r-pyscreen", "marker")
  file.create(marker)
  as_new_user(sprintf("try(install_pyscreen('%s', python = 'no-such-python'))", name), home)
  expect_true(file.exists(marker))
  expect_match(as_new_user(install, home, PIP_NO_INDEX = "1"), "Successfully installed pointer")
  expect_false(file.exists(marker))
})

test_that("install_pyscreen() never takes the name of a package", {
  expect_refusal(install_pyscreen("no-such-folder"), "folder of pyscreen's source")
})
