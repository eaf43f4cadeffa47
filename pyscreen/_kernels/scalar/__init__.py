"""The kernels as compiled with one lane, for compilers without vector types."""
