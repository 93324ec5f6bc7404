"""bench/cases/suite.ts in Warp, on its CPU device.

That device runs a launch on one thread, so sums go by chunks and the histogram needs no atomics. Launches are recorded
once and replayed, which is Warp's cheapest way to make one.
"""

import numpy as np
import warp as wp

wp.config.log_level = wp.LOG_WARNING
wp.set_module_options({"enable_backward": False, "fast_math": True, "optimization_level": 3})

Floats, Doubles = wp.array(dtype=wp.float32), wp.array(dtype=wp.float64)
Integers, Bytes = wp.array(dtype=wp.int32), wp.array(dtype=wp.uint8)

SUM_CHUNK = wp.constant(4096)

KERNELS = {}


def describe():
    return f"{wp.config.version}, CPU device (one thread), fast math, recorded launches"


def launched(extent, result=None):
    """Registers a kernel. `extent` maps its arguments to a launch size; `result` is the type of a trailing total."""

    def register(function):
        KERNELS[function.__name__] = (wp.kernel(function), extent, result)

    return register


def bind(entry, arguments):
    kernel, extent, result = entry
    totals = [np.zeros(1, result)] if result else []
    inputs = [
        wp.array(value, device="cpu", copy=False) if isinstance(value, np.ndarray) else value
        for value in arguments + totals
    ]
    command = wp.launch(kernel, dim=extent(*arguments), inputs=inputs, device="cpu", record_cmd=True)

    # A recorded launch holds only pointers, so the arrays are passed along to keep them alive.
    def run(_inputs):
        command.launch()

    def run_for_total(_inputs):
        totals[0][0] = 0
        command.launch()
        return totals[0][0]

    return run_for_total if result else run, [inputs]


@launched(lambda a, x, y: x.size)
def saxpy(a: float, x: Floats, y: Floats):
    i = wp.tid()
    y[i] = y[i] + a * x[i]


@launched(lambda x: -(-x.size // SUM_CHUNK), np.float32)
def sum(x: Floats, total: Floats):
    first = wp.tid() * SUM_CHUNK
    part = float(0.0)
    for i in range(first, wp.min(first + SUM_CHUNK, x.shape[0])):
        part += x[i]
    wp.atomic_add(total, 0, part)


@launched(lambda grid, out, height, width: height - 2)
def jacobi(grid: Floats, out: Floats, height: int, width: int):
    start = (wp.tid() + 1) * width
    for i in range(start + 1, start + width - 1):
        out[i] = 0.25 * (grid[i - width] + grid[i - 1] + grid[i + 1] + grid[i + width])


@launched(lambda values, bins: 1)
def histogram(values: Bytes, bins: Integers):
    for i in range(values.shape[0]):
        value = int(values[i])
        bins[value] = bins[value] + 1


@launched(lambda table, indices, out: indices.size)
def gather(table: Floats, indices: Integers, out: Floats):
    i = wp.tid()
    out[i] = table[indices[i]]


@launched(lambda pixels, out, height, width: height - 4)
def blur(pixels: Bytes, out: Bytes, height: int, width: int):
    stride = 4 * width
    start = (wp.tid() + 2) * stride
    for i in range(start + 8, start + stride - 8):
        total = int(0)
        for dy in range(-2, 3):
            for dx in range(-2, 3):
                total += int(pixels[i + dy * stride + 4 * dx])
        out[i] = wp.uint8(total // 25)


@launched(lambda x, y, z, mass, out: x.size)
def nbody(x: Floats, y: Floats, z: Floats, mass: Floats, out: Floats):
    i = wp.tid()
    here = wp.vec3(x[i], y[i], z[i])
    acceleration = wp.vec3()
    for j in range(x.shape[0]):
        gap = wp.vec3(x[j], y[j], z[j]) - here
        inverse = 1.0 / wp.sqrt(wp.dot(gap, gap) + 0.01)
        acceleration += gap * (mass[j] * inverse * inverse * inverse)
    for axis in range(3):
        out[3 * i + axis] = acceleration[axis]


@launched(lambda counts, height, width, limit: (height, width))
def mandelbrot(counts: Integers, height: int, width: int, limit: int):
    y, x = wp.tid()
    real = -2.0 + float(3 * x) / float(width)
    imaginary = -1.5 + float(3 * y) / float(height)
    a = float(0.0)
    b = float(0.0)
    steps = int(0)
    while steps < limit and a * a + b * b <= 4.0:
        following = a * a - b * b + real
        b = 2.0 * a * b + imaginary
        a = following
        steps += 1
    counts[y * width + x] = steps


@wp.func
def normal_distribution(d: float):
    k = 1.0 / (1.0 + 0.2316419 * wp.abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.3989422804 * wp.exp(-0.5 * d * d) * series
    return wp.where(d > 0.0, 1.0 - tail, tail)


@launched(lambda spot, *rest: spot.size)
def black_scholes(
    spot: Floats, strike: Floats, years: Floats, rate: float, volatility: float, call: Floats, put: Floats
):
    i = wp.tid()
    spread = volatility * wp.sqrt(years[i])
    d = (wp.log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread
    discounted = strike[i] * wp.exp(-rate * years[i])
    price = spot[i] * normal_distribution(d) - discounted * normal_distribution(d - spread)
    call[i] = price
    put[i] = price - spot[i] + discounted


@wp.func
def scene_distance(point: wp.vec3):
    ball = wp.length(point - wp.vec3(0.0, 0.3, 0.0)) - 0.8
    radial = wp.sqrt(point.x * point.x + point.z * point.z) - 1.3
    ring = wp.sqrt(radial * radial + point.y * point.y) - 0.3
    blend = wp.max(0.5 - wp.abs(ball - ring), 0.0)
    return wp.min(wp.min(ball, ring) - 0.5 * blend * blend, point.y + 0.8)


@launched(lambda image, height, width: (height, width))
def ray_march(image: Floats, height: int, width: int):
    row, column = wp.tid()
    u = (float(column) + 0.5) / float(width) - 0.5
    v = 0.25 - (float(row) + 0.5) / float(height)
    direction = wp.normalize(wp.vec3(u, v, 1.0))
    travelled = float(0.0)
    shade = float(0.0)
    step = int(0)
    while step < 128 and travelled < 20.0:
        point = direction * travelled + wp.vec3(0.0, 1.2, -4.0)
        distance = scene_distance(point)
        if distance < 0.001:
            shade = wp.max((scene_distance(point + wp.vec3(0.006, 0.0064, -0.0048)) - distance) * 100.0, 0.1)
            break
        travelled += distance
        step += 1
    image[row * width + column] = shade


@wp.func
def xorshift(state: wp.uint32):
    state = state ^ (state << wp.uint32(13))
    state = state ^ (state >> wp.uint32(17))
    return state ^ (state << wp.uint32(5))


@launched(lambda seeds, samples: seeds.size, np.int32)
def monte_carlo(seeds: Integers, samples: int, total: Integers):
    state = wp.uint32(seeds[wp.tid()])
    hits = int(0)
    for _sample in range(samples):
        state = xorshift(state)
        x = float(state >> wp.uint32(8)) / 16777216.0
        state = xorshift(state)
        y = float(state >> wp.uint32(8)) / 16777216.0
        hits += wp.where(x * x + y * y < 1.0, 1, 0)
    wp.atomic_add(total, 0, hits)


@launched(lambda start, *rest: start.size)
def integrator(start: Doubles, end: Doubles, dt: wp.float64, steps: int):
    i = wp.tid()
    two = wp.float64(2.0)
    half = dt / two
    sixth = dt / wp.float64(6.0)
    angle = start[i]
    speed = wp.float64(0.0)
    for _step in range(steps):
        pull1 = -wp.sin(angle)
        speed2 = speed + half * pull1
        pull2 = -wp.sin(angle + half * speed)
        speed3 = speed + half * pull2
        pull3 = -wp.sin(angle + half * speed2)
        speed4 = speed + dt * pull3
        pull4 = -wp.sin(angle + dt * speed3)
        angle += sixth * (speed + two * speed2 + two * speed3 + speed4)
        speed += sixth * (pull1 + two * pull2 + two * pull3 + pull4)
    end[i] = angle
