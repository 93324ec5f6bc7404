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


@operator
def matmul_2d(a, b, out, side):
    a, b, out = (one.reshape(side, side) for one in (a, b, out))
    return lambda: np.matmul(a, b, out=out)


KERNELS["matmul_f64"] = matmul_2d


@operator
def matmul_batched(a, b, out, side):
    a, b, out = (one.reshape(-1, side, side) for one in (a, b, out))
    return lambda: np.matmul(a, b, out=out)


@operator
def gemv(a, x, out):
    a = a.reshape(len(out), len(x))
    return lambda: np.matmul(a, x, out=out)


@operator
def dot_product(x, y):
    return lambda: np.dot(x, y)
