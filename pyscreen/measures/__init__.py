"""Measures of dependence. Each prepares y once, then scores blocks of columns."""
