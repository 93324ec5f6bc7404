"""bench/cases/suite.ts in Numba."""

import math

import numpy as np
from numba import prange

from numba_support import f32, f64, helper, i32, i64, registrar, routine, u8, u32

KERNELS = {}
kernel = registrar(KERNELS)

# Numba gives each thread one contiguous share of a loop. Dealing rows out in this many hands evens uneven work.
HANDS = 64


@kernel
def saxpy(a: f32, x: f32[::1], y: f32[::1]):
    for i in prange(x.size):
        y[i] += a * x[i]


@kernel
def sum(x: f32[::1]):
    total = f32(0)
    for i in prange(x.size):
        total += x[i]
    return total


@kernel
def jacobi(grid: f32[::1], out: f32[::1], height: i64, width: i64):
    for y in prange(height - 2):
        start = (y + 1) * width
        above, level, below = grid[start - width :], grid[start:], grid[start + width :]
        row = out[start:]
        for x in range(width - 2):
            row[x + 1] = f32(0.25) * (above[x + 1] + level[x] + level[x + 2] + below[x + 1])


@kernel
def histogram(values: u8[::1], bins: i32[::1]):
    shares = 16
    private = np.empty((shares, 4, 256), np.int32)
    for share in prange(shares):
        part = values[share * values.size // shares : (share + 1) * values.size // shares]
        counts = private[share]
        counts[:] = 0
        # Four tables keep an increment from waiting on the one before it.
        for i in range(part.size // 4):
            for table in range(4):
                counts[table, part[4 * i + table]] += 1
        for i in range(part.size // 4 * 4, part.size):
            counts[0, part[i]] += 1
    for share in range(shares):
        for table in range(4):
            for value in range(256):
                bins[value] += private[share, table, value]


@kernel
def gather(table: f32[::1], indices: i32[::1], out: f32[::1]):
    for i in prange(indices.size):
        out[i] = table[u32(indices[i])]


@helper
def five_across(row, i):
    return row[i] + row[i + 4] + row[i + 8] + row[i + 12] + row[i + 16]


@kernel
def blur(pixels: u8[::1], out: u8[::1], height: i64, width: i64):
    stride = 4 * width
    for y in prange(height - 4):
        a = pixels[y * stride :]
        b, c, d, e = a[stride:], a[2 * stride :], a[3 * stride :], a[4 * stride :]
        row = out[(y + 2) * stride + 8 :]
        for i in range(stride - 16):
            total = five_across(a, i) + five_across(b, i) + five_across(c, i) + five_across(d, i) + five_across(e, i)
            row[i] = np.uint16(total) // np.uint16(25)


@kernel
def nbody(x: f32[::1], y: f32[::1], z: f32[::1], mass: f32[::1], out: f32[::1]):
    for i in prange(x.size):
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(x.size):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            inverse = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(0.01))
            pull = mass[j] * inverse * inverse * inverse
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[3 * i], out[3 * i + 1], out[3 * i + 2] = ax, ay, az


@kernel
def mandelbrot(counts: i32[::1], height: i64, width: i64, limit: i64):
    for hand in prange(HANDS):
        for y in range(hand, height, HANDS):
            imaginary = f32(-1.5) + f32(3 * y) / f32(height)
            for x in range(width):
                real = f32(-2) + f32(3 * x) / f32(width)
                a, b, steps = f32(0), f32(0), 0
                while steps < limit and a * a + b * b <= f32(4):
                    a, b = a * a - b * b + real, f32(2) * a * b + imaginary
                    steps += 1
                counts[y * width + x] = steps


@helper
def normal_distribution(d, bell):
    """`bell` is exp(-d * d / 2)."""
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    series = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    tail = f32(0.3989422804) * bell * k * (f32(0.31938153) + k * (f32(-0.356563782) + k * series))
    return f32(1) - tail if d > 0 else tail


@kernel
def black_scholes(
    spot: f32[::1], strike: f32[::1], years: f32[::1], rate: f32, volatility: f32, call: f32[::1], put: f32[::1]
):
    for i in prange(spot.size):
        spread = volatility * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (rate + f32(0.5) * volatility * volatility) * years[i]) / spread
        d2 = d1 - spread
        discounted = strike[i] * math.exp(-rate * years[i])
        price = spot[i] * normal_distribution(d1, math.exp(f32(-0.5) * d1 * d1))
        price -= discounted * normal_distribution(d2, math.exp(f32(-0.5) * d2 * d2))
        call[i] = price
        put[i] = price - spot[i] + discounted


@helper
def scene_distance(x, y, z):
    ball = math.sqrt(x * x + (y - f32(0.3)) * (y - f32(0.3)) + z * z) - f32(0.8)
    radial = math.sqrt(x * x + z * z) - f32(1.3)
    ring = math.sqrt(radial * radial + y * y) - f32(0.3)
    blend = max(f32(0.5) - abs(ball - ring), f32(0))
    return min(min(ball, ring) - f32(0.5) * blend * blend, y + f32(0.8))


@helper
def ray_direction(row, column, height, width):
    u = (f32(column) + f32(0.5)) / f32(width) - f32(0.5)
    v = f32(0.25) - (f32(row) + f32(0.5)) / f32(height)
    dz = f32(1) / math.sqrt(u * u + v * v + f32(1))
    return u * dz, v * dz, dz


@helper
def lambert(x, y, z, distance):
    return max((scene_distance(x + f32(0.006), y + f32(0.0064), z - f32(0.0048)) - distance) * f32(100), f32(0.1))


@kernel
def ray_march(image: f32[::1], height: i64, width: i64):
    for hand in prange(HANDS):
        for row in range(hand, height, HANDS):
            for column in range(width):
                dx, dy, dz = ray_direction(row, column, height, width)
                travelled, shade = f32(0), f32(0)
                for _ in range(128):
                    x, y, z = dx * travelled, dy * travelled + f32(1.2), dz * travelled - f32(4)
                    distance = scene_distance(x, y, z)
                    if distance < f32(0.001):
                        shade = lambert(x, y, z, distance)
                        break
                    travelled += distance
                    if travelled >= f32(20):
                        break
                image[row * width + column] = shade


@helper
def xorshift(state):
    state = u32(state ^ (state << u32(13)))
    state = u32(state ^ (state >> u32(17)))
    return u32(state ^ (state << u32(5)))


@routine
def count_hits(seeds, samples):
    states = seeds.astype(np.uint32)
    hits = np.zeros(seeds.size, np.int32)
    for _ in range(samples):
        for i in range(states.size):
            first = xorshift(states[i])
            second = xorshift(first)
            states[i] = second
            x, y = f32(i32(first >> u32(8))) * f32(2.0**-24), f32(i32(second >> u32(8))) * f32(2.0**-24)
            hits[i] += i32(x * x + y * y < f32(1))
    return hits.sum()


@kernel
def monte_carlo(seeds: i32[::1], samples: i64):
    # A stream is serial, so the loop over a block of streams goes inside, where it can be vectorised.
    block = 1024
    hits = 0
    for index in prange((seeds.size + block - 1) // block):
        hits += count_hits(seeds[index * block : (index + 1) * block], samples)
    return hits


def pendulums(sin):
    """Advances a block of pendulums together, so that one's calls to `sin` overlap the next one's."""

    @routine
    def swing(start, end, dt, steps):
        speeds = np.zeros(start.size)
        end[:] = start
        for _ in range(steps):
            for i in range(start.size):
                angle, speed = end[i], speeds[i]
                pull1 = -sin(angle)
                speed2 = speed + 0.5 * dt * pull1
                pull2 = -sin(angle + 0.5 * dt * speed)
                speed3 = speed + 0.5 * dt * pull2
                pull3 = -sin(angle + 0.5 * dt * speed2)
                speed4 = speed + dt * pull3
                pull4 = -sin(angle + dt * speed3)
                end[i] = angle + dt / 6 * (speed + 2 * speed2 + 2 * speed3 + speed4)
                speeds[i] = speed + dt / 6 * (pull1 + 2 * pull2 + 2 * pull3 + pull4)

    def integrator(start: f64[::1], end: f64[::1], dt: f64, steps: i64):
        block = 64
        for index in prange((start.size + block - 1) // block):
            first = index * block
            swing(start[first : first + block], end[first : first + block], dt, steps)

    return integrator


kernel(pendulums(math.sin))
