"""Variable selection: losses, one penalised solver, and one loop that screens and selects."""
