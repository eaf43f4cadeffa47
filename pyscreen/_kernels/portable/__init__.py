"""The kernels as compiled for the portable instruction set."""
