"""Reading data from files, and writing results to them."""
