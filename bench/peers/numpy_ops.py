"""The operators in NumPy, as serve_ops.py takes them."""

import numpy as np

KERNELS = {}


def operator(function):
    KERNELS[function.__name__] = function
    return function


def describe():
    return f"NumPy {np.__version__}"


@operator
def sort_f32(x, out):
    def call():
        np.copyto(out, x)
        out.sort()

    return call


KERNELS["sort_u32"] = KERNELS["sort_f64"] = KERNELS["sort_few_values"] = sort_f32


@operator
def sort_rows(x, out, length):
    def call():
        np.copyto(out, x)
        out.reshape(-1, int(length)).sort()

    return call


@operator
def argsort(x, out):
    """The default kind is the quicker. It is not stable, so the keys all differ."""
    return lambda: np.argsort(x)


@operator
def sort_by_key(keys, values, out_keys, out_values):
    def call():
        order = np.argsort(keys)
        return keys[order], values[order]

    return call


@operator
def top_k(x, out):
    def call():
        best = np.argpartition(x, -len(out))[-len(out) :]
        return best[np.argsort(-x[best])]

    return call


@operator
def search_sorted(haystack, values, out):
    return lambda: np.searchsorted(haystack, values)


@operator
def scan_i32(x, out):
    return lambda: np.cumsum(x, dtype=x.dtype, out=out)


KERNELS["scan_f32"] = scan_i32

for name, peer in dict(sum_f32=np.sum, sum_i32=np.sum, max=np.max, argmin=np.argmin, variance=np.var).items():
    KERNELS[name] = lambda x, peer=peer: lambda: peer(x)
KERNELS["reduce"] = lambda x: lambda: np.bitwise_xor.reduce(x)


@operator
def sum_rows(x, out):
    return lambda: np.sum(x.reshape(len(out), -1), 1, out=out)


@operator
def sum_columns(x, out):
    return lambda: np.sum(x.reshape(-1, len(out)), 0, out=out)


@operator
def compact(x, out):
    return lambda: np.compress(x < 0.5, x)


@operator
def unique(x, out):
    return lambda: np.unique(x)


@operator
def reduce_by_key(keys, values, out_keys, out_values):
    def call():
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        return keys[starts], np.add.reduceat(values, starts)

    return call


@operator
def histogram_f32(x, out):
    return lambda: np.histogram(x, len(out), (0, 1))[0]


@operator
def gather_f32(x, indices, out):
    return lambda: np.take(x, indices)


@operator
def scatter_f32(x, indices, out):
    return lambda: np.put(out, indices, x)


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
