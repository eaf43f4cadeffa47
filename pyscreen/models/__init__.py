"""Terms, losses, penalties and the solver: what a selection fits."""
