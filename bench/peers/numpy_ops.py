"""The operators in NumPy, as serve_ops.py takes them."""

import numpy as np

KERNELS = {}


def operator(function):
    KERNELS[function.__name__] = function
    return function


def describe():
    return f"NumPy {np.__version__}"


@operator
def transpose_2d(x, out, side):
    return lambda: np.copyto(out.reshape(side, side), x.reshape(side, side).T)
