"""Numba with a vectorising compiler's work done by hand, for the kernels where that is faster.

LLVM does not vectorise a loop whose iterations end at different times, nor (without SVML) one that calls exp, log or
sin. These kernels carry their own lane masks and polynomials, which hold only for finite arguments of modest size.
"""

import math

import numpy as np
from numba import prange
from numba.extending import intrinsic

from numba_suite import HANDS, lambert, normal_distribution, pendulums, ray_direction, scene_distance
from numba_support import bind, f32, helper, i32, i64, registrar, routine, u8
from numba_wider import row_softmax

KERNELS = {}
kernel = registrar(KERNELS)

__all__ = ["KERNELS", "bind", "describe"]

LANES = 64
LN2 = math.log(2)
SINE_SERIES = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(10, -1, -1))


def describe():
    return "the same, with lane masks and exp, log and sin written by hand, where that is faster"


def reinterpreter(source, target):
    @intrinsic
    def reinterpret(_typing, value):
        def generate(context, builder, _signature, arguments):
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), generate

    return reinterpret


bits_of, float_of = reinterpreter(f32, i32), reinterpreter(i32, f32)


@helper
def exp(x):
    x = max(x, f32(-87))
    power = np.rint(x * f32(1 / LN2))
    r = x - power * f32(LN2)
    series = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    return (f32(1) + r * (f32(1) + r * (f32(0.5) + r * series))) * float_of(i32((i32(power) + 127) << 23))


@helper
def log(x):
    power = i32(i32(bits_of(x) - 0x3F3504F3) >> 23)
    mantissa = float_of(i32(bits_of(x) - (power << 23)))
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    z = s * s
    return f32(power) * f32(LN2) + s * (f32(2) + z * (f32(2 / 3) + z * (f32(2 / 5) + z * f32(2 / 7))))


@helper
def sin(x):
    turns = np.rint(x * (1 / math.pi))
    r = x - turns * math.pi
    series = 0.0
    for coefficient in SINE_SERIES:
        series = series * (r * r) + coefficient
    return -r * series if i32(turns) & 1 else r * series


kernel(pendulums(sin))
kernel(row_softmax(exp))


@kernel
def black_scholes(
    spot: f32[::1], strike: f32[::1], years: f32[::1], rate: f32, volatility: f32, call: f32[::1], put: f32[::1]
):
    for i in prange(spot.size):
        spread = volatility * math.sqrt(years[i])
        d1 = (log(spot[i] / strike[i]) + (rate + f32(0.5) * volatility * volatility) * years[i]) / spread
        d2 = d1 - spread
        discounted = strike[i] * exp(-rate * years[i])
        price = spot[i] * normal_distribution(d1, exp(f32(-0.5) * d1 * d1))
        price -= discounted * normal_distribution(d2, exp(f32(-0.5) * d2 * d2))
        call[i] = price
        put[i] = price - spot[i] + discounted


@routine
def escape_row(counts, imaginary, limit):
    reals, a, b = np.empty(LANES, np.float32), np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for first in range(0, counts.size, LANES):
        steps = counts[first : first + LANES]
        for lane in range(steps.size):
            reals[lane] = f32(-2) + f32(3 * (first + lane)) / f32(counts.size)
            a[lane], b[lane], steps[lane] = 0, 0, 0
        for _ in range(limit):
            running = i32(0)
            for lane in range(steps.size):
                x, y = a[lane], b[lane]
                inside = x * x + y * y <= f32(4)
                a[lane] = x * x - y * y + reals[lane] if inside else f32(4)
                b[lane] = f32(2) * x * y + imaginary if inside else f32(4)
                steps[lane] += inside
                running = i32(running | inside)
            if not running:
                break


@kernel
def mandelbrot(counts: i32[::1], height: i64, width: i64, limit: i64):
    for hand in prange(HANDS):
        for y in range(hand, height, HANDS):
            escape_row(counts[y * width : (y + 1) * width], f32(-1.5) + f32(3 * y) / f32(height), limit)


@routine
def march_row(image, row, height):
    dx, dy, dz = np.empty(LANES, np.float32), np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    travelled, distances = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for first in range(0, image.size, LANES):
        shades = image[first : first + LANES]
        for lane in range(shades.size):
            dx[lane], dy[lane], dz[lane] = ray_direction(row, i32(first + lane), height, image.size)
            travelled[lane] = 0
        for _ in range(128):
            running = i32(0)
            for lane in range(shades.size):
                t = travelled[lane]
                distance = scene_distance(dx[lane] * t, dy[lane] * t + f32(1.2), dz[lane] * t - f32(4))
                moving = (distance >= f32(0.001)) & (t < f32(20))
                distances[lane] = distance
                travelled[lane] = t + distance * f32(moving)
                running = i32(running | moving)
            if not running:
                break
        for lane in range(shades.size):
            t = travelled[lane]
            shade = lambert(dx[lane] * t, dy[lane] * t + f32(1.2), dz[lane] * t - f32(4), distances[lane])
            shades[lane] = shade if (distances[lane] < f32(0.001)) & (t < f32(20)) else f32(0)


@kernel
def ray_march(image: f32[::1], height: i64, width: i64):
    for hand in prange(HANDS):
        for row in range(hand, height, HANDS):
            march_row(image[row * width : (row + 1) * width], row, height)


@routine
def collatz_block(lengths, first):
    values = np.arange(first + 1, first + 1 + lengths.size)
    lengths[:] = 0
    running = 1
    while running:
        running = 0
        for lane in range(lengths.size):
            value = values[lane]
            moving = value != 1
            following = 3 * value + 1 if value & 1 else value >> 1
            values[lane] = following if moving else 1
            lengths[lane] += moving
            running |= moving


@kernel
def collatz(lengths: i32[::1]):
    for index in prange((lengths.size + LANES - 1) // LANES):
        first = i64(index) * LANES
        collatz_block(lengths[first : first + LANES], first)


@routine
def levenshtein_block(letters, offsets, query, distances):
    rows, current = np.empty((query.size + 1, LANES), np.int32), np.zeros(LANES, np.uint8)
    diagonals = np.empty(LANES, np.int32)
    lengths = offsets[1 : distances.size + 1] - offsets[: distances.size]
    for j in range(query.size + 1):
        rows[j] = j
    distances[:] = query.size
    for at in range(lengths.max()):
        for lane in range(distances.size):
            if at < lengths[lane]:
                current[lane] = letters[offsets[lane] + at]
        diagonals[:] = at
        rows[0] = at + 1
        for j in range(query.size):
            letter, before, row = query[j], rows[j], rows[j + 1]
            for lane in range(distances.size):
                replaced = i32(diagonals[lane] + (current[lane] != letter))
                diagonals[lane] = row[lane]
                row[lane] = min(replaced, i32(min(row[lane], before[lane]) + 1))
        for lane in range(distances.size):
            if at + 1 == lengths[lane]:
                distances[lane] = rows[query.size, lane]


@kernel
def levenshtein(letters: u8[::1], offsets: i32[::1], query: u8[::1], distances: i32[::1]):
    for index in prange((distances.size + LANES - 1) // LANES):
        first = i64(index) * LANES
        levenshtein_block(letters, offsets[first:], query, distances[first : first + LANES])
