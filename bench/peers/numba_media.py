"""bench/cases/everyday/media.ts in Numba."""

import math

import numpy as np
from numba import prange

from numba_support import f32, f64, helper, i8, i16, i32, i64, registrar, u8, u16, u32, u64

KERNELS = {}
kernel = registrar(KERNELS)


@kernel
def alpha_blend(top: u8[::1], bottom: u8[::1], out: u8[::1]):
    for pixel in prange(out.size // 4):
        alpha = top[u64(4 * pixel + 3)]
        for c in range(3):
            at = u64(4 * pixel + c)
            out[at] = u16(top[at] * alpha + bottom[at] * u8(255 - alpha) + u16(127)) // u16(255)
        out[u64(4 * pixel + 3)] = 255


@kernel
def dct(image: u8[::1], cosines: f32[::1], steps: u8[::1], out: i16[::1], width: i64):
    across = width // 8
    turned = cosines.reshape(8, 8).T.copy().ravel()
    for index in prange(image.size // width // 8):
        by, rows = i64(index), np.empty(64, np.float32)
        for bx in range(across):
            for y in range(8):
                line = image[(by * 8 + y) * width + bx * 8 :]
                for u in range(8):
                    total = f32(0)
                    for x in range(8):
                        total += (f32(line[x]) - f32(128)) * turned[x * 8 + u]
                    rows[y * 8 + u] = total
            block = out[(by * across + bx) * 64 :]
            for v in range(8):
                for u in range(8):
                    total = f32(0)
                    for y in range(8):
                        total += rows[y * 8 + u] * cosines[v * 8 + y]
                    block[v * 8 + u] = i32(np.floor(total / f32(steps[v * 8 + u]) + f32(0.5)))


@helper
def vector_at(values, index):
    return values[u64(3 * index)], values[u64(3 * index + 1)], values[u64(3 * index + 2)]


@helper
def minus(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def intersect(origin, direction, a, b, c):
    """The distance, which is not positive for a miss."""
    first, second = minus(b, a), minus(c, a)
    normal = cross(direction, second)
    determinant = dot(first, normal)
    inverse, offset = f32(1) / determinant, minus(origin, a)
    across = cross(offset, first)
    u, v = dot(offset, normal) * inverse, dot(direction, across) * inverse
    is_hit = (abs(determinant) >= f32(1e-7)) & (u >= f32(0)) & (v >= f32(0)) & (u + v <= f32(1))
    return dot(second, across) * inverse if is_hit else f32(0)


@kernel
def ray_triangles(directions: f32[::1], vertices: f32[::1], faces: u16[::1], hits: i32[::1]):
    eye = (f32(0), f32(0), f32(-3))
    for ray in prange(hits.size):
        direction, nearest, hit = vector_at(directions, i64(ray)), f32(3e38), -1
        for face in range(faces.size // 3):
            a, b, c = vector_at(faces, face)
            distance = intersect(eye, direction, vector_at(vertices, a), vector_at(vertices, b), vector_at(vertices, c))
            if (distance > f32(0)) & (distance < nearest):
                nearest, hit = distance, face
        hits[ray] = hit


@kernel
def polygons(points: f64[::1], corners: f64[::1], starts: i32[::1], regions: i32[::1]):
    for point in prange(regions.size):
        x, y, region = points[u64(2 * point)], points[u64(2 * point + 1)], -1
        for polygon in range(starts.size - 1):
            inside, end = False, starts[polygon + 1]
            xj, yj = corners[u64(2 * end - 2)], corners[u64(2 * end - 1)]
            for i in range(starts[polygon], end):
                xi, yi = corners[u64(2 * i)], corners[u64(2 * i + 1)]
                if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                    inside = not inside
                xj, yj = xi, yi
            if inside:
                region = polygon
                break
        regions[point] = region


@kernel
def skinning(positions: f32[::1], joints: u8[::1], weights: f32[::1], bones: f32[::1], out: f32[::1]):
    for index in prange(positions.size // 3):
        vertex = i64(index)
        x, y, z = vector_at(positions, vertex)
        mx, my, mz = f32(0), f32(0), f32(0)
        for k in range(4):
            weight, m = weights[u64(4 * vertex + k)], bones[i64(joints[u64(4 * vertex + k)]) * 16 :]
            mx += weight * (m[0] * x + m[4] * y + m[8] * z + m[12])
            my += weight * (m[1] * x + m[5] * y + m[9] * z + m[13])
            mz += weight * (m[2] * x + m[6] * y + m[10] * z + m[14])
        out[u64(3 * vertex)], out[u64(3 * vertex + 1)], out[u64(3 * vertex + 2)] = mx, my, mz


@kernel
def backprojection(sinogram: f32[::1], angles: f32[::1], image: f32[::1], n: i64):
    middle = f32(n / 2)
    for row in prange(n):
        line = image[row * n :]
        for column in range(n):
            line[column] = 0
        for a in range(angles.size):
            cosine, view = math.cos(angles[a]), sinogram[a * n :]
            start = (f32(row) - middle) * math.sin(angles[a]) + middle
            for column in range(n):
                t = (f32(column) - middle) * cosine + start
                if t >= f32(0) and t < f32(n - 1):
                    at = u32(t)
                    line[column] += view[at] + (view[at + u32(1)] - view[at]) * (t - f32(at))
        for column in range(n):
            line[column] *= f32(math.pi / angles.size)


@kernel
def fft(samples: f32[::1], cosines: f32[::1], sines: f32[::1], power: f32[::1]):
    n = 2 * cosines.size
    for index in prange(samples.size // n):
        frame, re, im = i64(index), np.empty(n, np.float32), np.empty(n, np.float32)
        for i in range(n):
            backwards, bit = 0, 1
            while bit < n:
                backwards = backwards << 1 | (1 if i & bit else 0)
                bit <<= 1
            re[u64(backwards)], im[i] = samples[u64(frame * n + i)], 0
        half = 1
        while half < n:
            stride = n // (2 * half)
            for start in range(0, n, 2 * half):
                for k in range(half):
                    even, odd = u64(start + k), u64(start + k + half)
                    cosine, sine = cosines[u64(k * stride)], sines[u64(k * stride)]
                    tr, ti = re[odd] * cosine + im[odd] * sine, im[odd] * cosine - re[odd] * sine
                    re[odd], im[odd], re[even], im[even] = re[even] - tr, im[even] - ti, re[even] + tr, im[even] + ti
            half *= 2
        for k in range(n // 2):
            power[u64(frame * n // 2 + k)] = re[k] * re[k] + im[k] * im[k]


MOVES = np.array([-1, -1, -1, -1, 2, 4, 6, 8])


@kernel
def adpcm(data: u8[::1], steps: i16[::1], pcm: i16[::1], block_size: i64):
    for block in prange(data.size // block_size):
        row, out, sample, index = data[block * block_size :], pcm[i64(block) * block_size * 2 :], 0, 0
        for i in range(block_size * 2):
            code, step = i64(row[i >> 1]) >> (4 * (i & 1)) & 15, i64(steps[u64(index)])
            change = (step >> 3) + (code >> 2 & 1) * step + (code >> 1 & 1) * (step >> 1) + (code & 1) * (step >> 2)
            sample = min(max(sample + (-change if code & 8 else change), -32768), 32767)
            index = min(max(index + MOVES[code & 7], 0), steps.size - 1)
            out[i] = sample


@helper
def fade(t):
    return t * t * t * (t * (t * f32(6) - f32(15)) + f32(10))


@helper
def lerp(a, b, t):
    return a + t * (b - a)


@helper
def slope(hashed, x, y):
    return (-x if hashed & 1 else x) + (-y if hashed & 2 else y)


@helper
def perlin(shuffled, x, y):
    left, low, one = np.floor(x), np.floor(y), f32(1)
    i, j, fx, fy = i32(left) & 255, i32(low) & 255, x - left, y - low
    a, b = shuffled[i] + j, shuffled[i + 1] + j
    below = lerp(slope(shuffled[a], fx, fy), slope(shuffled[b], fx - one, fy), fade(fx))
    above = lerp(slope(shuffled[a + 1], fx, fy - one), slope(shuffled[b + 1], fx - one, fy - one), fade(fx))
    return lerp(below, above, fade(fy))


@kernel
def terrain(shuffled: u8[::1], heights: f32[::1], n: i64, octaves: i64):
    for y in prange(n):
        row, frequency, amplitude = heights[y * n :], f32(1 / 64), f32(1)
        for x in range(n):
            row[x] = 0
        for _ in range(octaves):
            for x in range(n):
                row[x] += amplitude * perlin(shuffled, f32(x) * frequency, f32(y) * frequency)
            frequency, amplitude = frequency * f32(2), amplitude * f32(0.5)


@kernel
def quantised(values: i8[::1], weights: i8[::1], bias: i32[::1], out: i8[::1], scale: f64):
    units = bias.size
    width = weights.size // units
    for unit in prange(units):
        column = weights[unit * width :]
        for sample in range(values.size // width):
            row, total = values[sample * width :], bias[unit]
            for k in range(width):
                total = i32(total + i32(row[k]) * i32(column[k]))
            out[sample * units + i64(unit)] = max(-128, min(127, math.floor(total * scale + 0.5)))
