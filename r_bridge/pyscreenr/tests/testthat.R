library(testthat)
library(pyscreenr)

test_check("pyscreenr")
