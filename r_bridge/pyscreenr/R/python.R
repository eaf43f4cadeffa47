# Finding Python, and the one way in which the package calls it.

state <- new.env(parent = emptyenv())

# reticulate looks for an environment of this name when it is asked for the module "pyscreen".
default_environment <- "r-pyscreen"

install_pyscreen <- function(source, ...) {
  valid <- is.character(source) && length(source) == 1 && !is.na(source)
  if (!valid || !(file.exists(source) || startsWith(source, "git+"))) {
    refuse("source must be the folder of pyscreen's source, a wheel of it, or a \"git+\" URL")
  }
  # Absolute, or pip would take a bare folder name for a package to download.
  if (file.exists(source)) source <- normalizePath(source)
  exists <- reticulate::virtualenv_exists(default_environment)
  if (exists && !...length()) {
    reticulate::virtualenv_install(default_environment, source)
  } else {
    install_afresh(source, ...)
  }
  invisible(reticulate::virtualenv_python(default_environment))
}

# An environment cannot change its Python, so a new one replaces it, but only if that succeeds.
install_afresh <- function(source, ..., version = ">=3.14") {
  folder <- file.path(reticulate::virtualenv_root(), default_environment)
  aside <- tempfile(default_environment, dirname(folder))
  had_one <- dir.exists(folder)
  if (had_one && !file.rename(folder, aside)) refuse(folder, " is in use; restart R and try again")
  on.exit({
    unlink(folder, recursive = TRUE)
    if (had_one) file.rename(aside, folder)
  })
  reticulate::virtualenv_create(default_environment, ..., version = version, packages = FALSE)
  reticulate::virtualenv_install(default_environment, source)
  on.exit(unlink(aside, recursive = TRUE))
}

python_end <- function() {
  if (is.null(state$module)) {
    if (!reticulate::py_available() && !nzchar(Sys.getenv("RETICULATE_PYTHON"))) choose_python()
    state$module <- tryCatch(
      reticulate::import("pyscreen.from_r"),
      python.builtin.ImportError = function(error) {
        not_installed(reticulate::py_exe(), trimws(sub("\n.*", "", conditionMessage(error))))
      }
    )
  }
  state$module
}

# A session can start only one Python, so look before starting it. Left alone, reticulate would
# download a fresh one, which cannot have pyscreen.
choose_python <- function() {
  managed <- "RETICULATE_USE_MANAGED_VENV"
  if (!nzchar(Sys.getenv(managed))) {
    Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
    on.exit(Sys.unsetenv(managed))
  }
  found <- reticulate::py_discover_config("pyscreen", default_environment)
  if (is.null(found$required_module_path)) not_installed(found$python)
  reticulate::use_python(found$python, required = TRUE)
}

not_installed <- function(python, cause = NULL) {
  refuse(
    "the Python package pyscreen was not found", sprintf(" by %s", python), sprintf(" (%s)", cause),
    ".\nInstall it once with install_pyscreen(\"path/to/the/pyscreen/source\"), or set ",
    "RETICULATE_PYTHON to a Python that has it. Restart R if it has already started a Python.",
    class = "pyscreen_not_installed"
  )
}

# Calls a function of pyscreen, or a method of a fit.
python <- function(name, arguments, x_name = "x", fit = NULL) {
  force(arguments)
  if (!is.null(fit)) fit <- tagged("fit", json = fit$json, coef = as_array(fit$coef), shape = dim(fit$coef),
                                   names = fit$names)
  reply <- python_end()$run(name, arguments, x_name, fit)
  for (text in reply$warnings) {
    warning(warningCondition(text, class = "pyscreen_warning", call = users_call()))
  }
  if (!is.null(reply$error)) refuse(reply$error$message, where = reply$error[-1])
  as_vectors(reply$value)
}

# reticulate makes one-dimensional arrays where R has plain vectors.
as_vectors <- function(value) {
  if (is.list(value)) return(lapply(value, as_vectors))
  if (length(dim(value)) == 1) dim(value) <- NULL
  value
}

# `where` has the argument, the column and the row, as far as they are known.
refuse <- function(..., class = NULL, where = list()) {
  text <- paste(c(...), collapse = "")
  condition <- errorCondition(text, class = c(class, "pyscreen_error"), call = users_call())
  stop(utils::modifyList(condition, where))
}

# The outermost call into this package, without its arguments, which may be huge.
users_call <- function() {
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), environment(users_call))) {
      call <- sys.call(frame)[1]
      return(if (!is.function(call[[1]])) call)
    }
  }
}
