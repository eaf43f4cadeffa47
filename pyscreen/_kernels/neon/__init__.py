"""The kernels as compiled for NEON, on 64-bit Arm."""
