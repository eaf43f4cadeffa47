"""The kernels as compiled for the avx512 instruction set."""
