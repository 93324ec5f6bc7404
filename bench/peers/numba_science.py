"""bench/cases/everyday/science.ts in Numba."""

import math

import numpy as np
from numba import get_num_threads, prange

from numba_support import f32, f64, helper, i8, i32, i64, registrar, u8, u32, u64

KERNELS = {}
kernel = registrar(KERNELS)

CX = (0, 1, 0, -1, 0, 1, -1, -1, 1)
CY = (0, 0, 1, 0, -1, 1, 1, -1, -1)
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)
WEIGHTS = (4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36)


@helper
def chance(seed):
    state = u32(seed)
    state = u32((state ^ (state >> u32(16))) * u32(0x45D9F3B))
    state = u32((state ^ (state >> u32(16))) * u32(0x45D9F3B))
    return u32(state ^ (state >> u32(16))) / 4294967296.0


@helper
def wrapped(index, n):
    return index + n if index < 0 else index - n if index >= n else index


@kernel
def ising(spins: i8[::1], n: i64, beta: f64, seed: i64):
    for colour in range(2):
        for index in prange(n):
            y = i64(index)
            row, above, below = spins[y * n :], spins[wrapped(y - 1, n) * n :], spins[wrapped(y + 1, n) * n :]
            for x in range((y + colour) % 2, n, 2):
                around = above[u64(x)] + below[u64(x)] + row[u64(wrapped(x + 1, n))] + row[u64(wrapped(x - 1, n))]
                change = 2 * row[u64(x)] * around
                if change <= 0 or chance(seed + y * n + x) < math.exp(-beta * change):
                    row[u64(x)] = -row[u64(x)]


@kernel
def lattice_boltzmann(f: f64[::1], out: f64[::1], solid: u8[::1], nx: i64, ny: i64, omega: f64):
    for index in prange(ny):
        y, arrived = i64(index), np.empty(9)
        for x in range(nx):
            cell, density, ux, uy = y * nx + x, 0.0, 0.0, 0.0
            for q in range(9):
                value = f[u64((wrapped(y - CY[q], ny) * nx + wrapped(x - CX[q], nx)) * 9 + q)]
                arrived[q] = value
                density += value
                ux += CX[q] * value
                uy += CY[q] * value
            ux /= density
            uy /= density
            if solid[u64(cell)]:
                for q in range(9):
                    out[u64(cell * 9 + q)] = arrived[OPPOSITE[q]]
            else:
                for q in range(9):
                    along = 3 * (CX[q] * ux + CY[q] * uy)
                    rest = density * WEIGHTS[q] * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy))
                    out[u64(cell * 9 + q)] = arrived[q] + omega * (rest - arrived[q])


@kernel
def tridiagonal(a: f64[::1], b: f64[::1], c: f64[::1], d: f64[::1], x: f64[::1], n: i64):
    for system in prange(x.size // n):
        base, upper = i64(system) * n, np.empty(n)
        last_upper, last = 0.0, 0.0
        for i in range(n):
            at = u64(base + i)
            inverse = 1 / (b[at] - a[at] * last_upper)
            last_upper, last = c[at] * inverse, (d[at] - a[at] * last) * inverse
            upper[i], x[at] = last_upper, last
        for i in range(n - 2, -1, -1):
            last = x[u64(base + i)] - upper[u64(i)] * last
            x[u64(base + i)] = last


@kernel
def elimination(matrix: f64[::1], lu: f64[::1], n: i64):
    for i in prange(n * n):
        lu[i] = matrix[i]
    for k in range(n - 1):
        for below in prange(n - k - 1):
            row, pivot = lu[(k + 1 + i64(below)) * n + k :], lu[k * n + k :]
            factor = row[0] / pivot[0]
            row[0] = factor
            for j in range(n - k - 1):
                row[j + 1] -= factor * pivot[j + 1]


@kernel
def kepler(means: f64[::1], eccentricities: f64[::1], axes: f64[::1], positions: f64[::1]):
    for i in prange(axes.size):
        mean, e = means[i], eccentricities[i]
        anomaly = mean if e < 0.8 else math.pi
        for _ in range(30):
            change = (anomaly - e * math.sin(anomaly) - mean) / (1 - e * math.cos(anomaly))
            anomaly -= change
            if abs(change) < 1e-12:
                break
        positions[u64(2 * i)] = axes[i] * (math.cos(anomaly) - e)
        positions[u64(2 * i + 1)] = axes[i] * math.sqrt(1 - e * e) * math.sin(anomaly)


@kernel
def kalman(readings: f64[::1], smooth: f64[::1], steps: i64, dt: f64):
    for track in prange(readings.size // steps):
        row, out = readings[track * steps :], smooth[track * steps :]
        position, velocity, p00, p01, p10, p11 = 0.0, 0.0, 1.0, 0.0, 0.0, 1.0
        for t in range(steps):
            position += velocity * dt
            p00 += dt * (p10 + p01 + dt * p11) + 0.01
            p01, p10, p11 = p01 + dt * p11, p10 + dt * p11, p11 + 0.01
            if row[t] >= 0:
                first, second, surprise = p00 / (p00 + 0.5), p10 / (p00 + 0.5), row[t] - position
                position += first * surprise
                velocity += second * surprise
                p00, p01, p10, p11 = (1 - first) * p00, (1 - first) * p01, p10 - second * p00, p11 - second * p01
            out[t] = position


@kernel
def deposit(xs: f32[::1], ys: f32[::1], charges: f32[::1], grid: f32[::1], n: i64):
    shares, one = get_num_threads(), f32(1)
    own = np.zeros((shares, grid.size), np.float32)
    for share in prange(shares):
        mine = own[share]
        for p in range(u64(share * xs.size // shares), u64((share + 1) * xs.size // shares)):
            x, y = xs[p] * f32(n), ys[p] * f32(n)
            i, j = i32(x), i32(y)
            fx, fy, right, up = x - f32(i), y - f32(j), wrapped(i + 1, n), wrapped(j + 1, n)
            mine[u64(j * n + i)] += charges[p] * (one - fx) * (one - fy)
            mine[u64(j * n + right)] += charges[p] * fx * (one - fy)
            mine[u64(up * n + i)] += charges[p] * (one - fx) * fy
            mine[u64(up * n + right)] += charges[p] * fx * fy
    for cell in range(grid.size):
        grid[cell] = own[0, cell]
    for share in range(1, shares):
        for cell in range(grid.size):
            grid[cell] += own[share, cell]


@helper
def planck(x, power):
    return x**power / (math.exp(x) - 1)


@kernel
def simpson(powers: f64[::1], integrals: f64[::1], start: f64, end: f64, steps: i64):
    h = (end - start) / steps
    for k in range(powers.size):
        power, total = powers[k], 0.0
        for i in prange(1, steps):
            total += (4.0 if i & 1 else 2.0) * planck(start + i * h, power)
        integrals[k] = (total + planck(start, power) + planck(end, power)) * h / 3


@kernel
def binomial(spots: f64[::1], strikes: f64[::1], prices: f64[::1], rate: f64, sigma: f64):
    steps = 100
    dt = 1 / steps
    up = math.exp(sigma * math.sqrt(dt))
    p, discount = (math.exp(rate * dt) - 1 / up) / (up - 1 / up), math.exp(-rate * dt)
    for option in prange(prices.size):
        stock, value, strike = np.empty(steps + 1), np.empty(steps + 1), strikes[option]
        for i in range(steps + 1):
            stock[i] = spots[option] * up ** (2 * i - steps)
            value[i] = max(strike - stock[i], 0.0)
        for step in range(steps, 0, -1):
            for i in range(step):
                stock[i] *= up
                value[i] = max(discount * (p * value[i + 1] + (1 - p) * value[i]), strike - stock[i])
        prices[option] = value[0]


@kernel
def drawdown(returns: f64[::1], worst: f64[::1], days: i64):
    for fund in prange(worst.size):
        row, wealth, peak, deepest = returns[fund * days :], 1.0, 1.0, 0.0
        for day in range(days):
            wealth *= 1 + row[day]
            peak = max(peak, wealth)
            deepest = max(deepest, (peak - wealth) / peak)
        worst[fund] = deepest
