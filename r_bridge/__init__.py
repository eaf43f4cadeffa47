"""pyscreen beside the R packages that do the same jobs."""
