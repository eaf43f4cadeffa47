"""The tails of special.pxd, one value at a time."""
cimport kernels.nulls.special as special


def log_normal_tail(double z):
    return special.log_normal_tail(z)


def log_gamma_tail(double shape, double x):
    return special.log_gamma_tail(shape, x)


def log_skewed_tail(double z, double skewness):
    return special.log_skewed_tail(z, skewness)
