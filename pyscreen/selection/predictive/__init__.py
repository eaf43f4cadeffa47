"""`select(goal="predict")`: ridges and sparse fits, stacked on folds. See docs/prediction.md."""
