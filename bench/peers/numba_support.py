"""How every Numba kernel is compiled."""

import inspect

import numba
from numba import float32, float64, int8, int16, int32, int64, njit, uint8, uint16, uint32, uint64

# Numba widens float32 beside a Python literal and every integer to 64 bits, so the kernels cast as they go.
f32, f64, i32, i64, u8, u32, u64 = float32, float64, int32, int64, uint8, uint32, uint64
i8, i16, u16 = int8, int16, uint16

# NumPy's error model drops the test for a zero divisor, which would keep a loop from being vectorised.
OPTIONS = {"fastmath": True, "error_model": "numpy", "boundscheck": False}

helper = njit(forceinline=True, **OPTIONS)

# One block's work, compiled apart so that its array expressions do not become parallel loops of their own.
routine = njit(**OPTIONS)


def registrar(kernels):
    """A decorator that adds a function to `kernels`. Compiling waits until it is asked for."""

    def register(function):
        kernels[function.__name__] = function
        return function

    return register


def bind(function, arguments):
    signature = tuple(parameter.annotation for parameter in inspect.signature(function).parameters.values())
    return njit(signature, parallel=True, **OPTIONS)(function), arguments


def settings():
    threads = numba.get_num_threads()
    layer = numba.threading_layer()
    advice = "" if layer == "tbb" else " (tbb is faster: see bench/environment.ts)"
    svml = "SVML" if numba.config.USING_SVML else "no SVML in this build"
    return f"{numba.__version__}, parallel, fastmath, {threads} threads on {layer}{advice}, {svml}"
