#!/usr/bin/env bash
# What `make test-r` runs, with R and a Python that has pyscreen and rpy2 on the PATH.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$root"
python -m pytest -q --doctest-modules r_bridge/peers.py r_bridge/tests

mkdir -p build/r
cd build/r
rm -rf pyscreenr_*.tar.gz
R CMD build "$root/r_bridge/pyscreenr"
# The check runs testthat, the examples and the vignette. An empty repository keeps it offline.
mkdir -p repository/src/contrib
touch repository/src/contrib/PACKAGES
echo 'options(repos = c(none = paste0("file://", Sys.getenv("EMPTY_REPOSITORY"))))' > Rprofile
EMPTY_REPOSITORY=$PWD/repository R_PROFILE_USER=$PWD/Rprofile _R_CHECK_TESTS_NLINES_=0 \
    R CMD check --no-manual pyscreenr_*.tar.gz
grep -F '[ FAIL' pyscreenr.Rcheck/tests/testthat.Rout | tail -n 1
if grep '^Status:.*WARNING' pyscreenr.Rcheck/00check.log; then exit 1; fi

Rscript -e 'options(rmarkdown.html_vignette.check_title = FALSE)
for (file in commandArgs(TRUE)) {
  message("Wrote ", rmarkdown::render(file, output_dir = ".", intermediates_dir = ".", quiet = TRUE, envir = new.env()))
}' "$root"/vignettes/*.Rmd
