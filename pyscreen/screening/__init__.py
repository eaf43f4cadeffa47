"""Screening: the block driver, the bandit, and the rules for what to keep."""
