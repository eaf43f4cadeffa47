# R and Python side by side, for `make test-r`, `make validate`, `make bench-r` and `make study`.
# SIS and ncvreg are on CRAN only: install.packages("SIS") adds both.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - rpy2>=3.6
  - r-base=4.5
  - r-data.table
  - r-energy
  - r-generics
  - r-glmnet
  - r-matrix
  - r-reticulate
  - r-rmarkdown
  - r-survival
  - r-testthat
  - r-tibble
  - r-xicor
