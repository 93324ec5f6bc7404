"""bench/cases/wider.ts in Numba."""

import math

import numpy as np
from numba import prange

from numba_support import f32, f64, helper, i32, i64, registrar, routine, u8, u32, u64

KERNELS = {}
kernel = registrar(KERNELS)


@kernel
def matrix_vector(matrix: f32[::1], x: f32[::1], y: f32[::1]):
    for index in prange(y.size):
        row = matrix[index * x.size :]
        total = f32(0)
        for column in range(x.size):
            total += row[column] * x[column]
        y[index] = total


@kernel
def matmul(a: f32[::1], b: f32[::1], product: f32[::1], side: i64):
    for i in prange(side):
        left, out = a[i * side :], product[i * side :]
        for j in range(side):
            out[j] = 0
        # Four rows of b a pass quarter the loads and stores of the output row.
        for k in range(0, side - 3, 4):
            b0, b1, b2, b3 = b[k * side :], b[(k + 1) * side :], b[(k + 2) * side :], b[(k + 3) * side :]
            a0, a1, a2, a3 = left[k], left[k + 1], left[k + 2], left[k + 3]
            for j in range(side):
                out[j] += a0 * b0[j] + a1 * b1[j] + a2 * b2[j] + a3 * b3[j]
        for k in range(side // 4 * 4, side):
            for j in range(side):
                out[j] += left[k] * b[k * side + j]


def row_softmax(exp):
    def softmax(x: f32[::1], y: f32[::1], rows: i64, columns: i64):
        for row in prange(rows):
            source, out = x[row * columns :], y[row * columns :]
            largest = source[0]
            for j in range(columns):
                largest = source[j] if source[j] > largest else largest
            total = f32(0)
            for j in range(columns):
                weight = exp(source[j] - largest)
                out[j] = weight
                total += weight
            scale = f32(1) / total
            for j in range(columns):
                out[j] *= scale

    return softmax


kernel(row_softmax(math.exp))


@kernel
def spmv(offsets: i32[::1], columns: i32[::1], values: f32[::1], x: f32[::1], y: f32[::1]):
    for row in prange(y.size):
        total = f32(0)
        for k in range(u64(offsets[row]), u64(offsets[row + 1])):
            total += values[k] * x[u32(columns[k])]
        y[row] = total


@kernel
def transpose(matrix: f32[::1], out: f32[::1], rows: i64, columns: i64):
    band, depth = 16, 256
    for index in prange((columns + band - 1) // band):
        for first in range(0, rows, depth):
            for j in range(index * band, min((index + 1) * band, columns)):
                line = out[j * rows + first :]
                for i in range(min(depth, rows - first)):
                    line[i] = matrix[u64((first + i) * columns + j)]


@routine
def assign_block(points, centres, labels, count, dimensions):
    # Transposing a block lets the loop over its points be the one that is vectorised.
    axes = np.empty((dimensions, labels.size), np.float32)
    for i in range(labels.size):
        for k in range(dimensions):
            axes[k, i] = points[u64(i * dimensions + k)]
    best = np.full(labels.size, np.finfo(np.float32).max, np.float32)
    distances = np.empty(labels.size, np.float32)
    for centre in range(count):
        distances[:] = 0
        for k in range(dimensions):
            coordinate = centres[centre * dimensions + k]
            for i in range(labels.size):
                gap = axes[k, i] - coordinate
                distances[i] += gap * gap
        for i in range(labels.size):
            labels[i] = centre if distances[i] < best[i] else labels[i]
            best[i] = min(best[i], distances[i])


@kernel
def kmeans(points: f32[::1], centres: f32[::1], labels: i32[::1], count: i64, dimensions: i64):
    block = 256
    for index in prange((labels.size + block - 1) // block):
        first = index * block
        assign_block(points[first * dimensions :], centres, labels[first : first + block], count, dimensions)


@helper
def next_cell(above, level, below, left, x, right):
    neighbours = u8(above[left] + above[x] + above[right] + level[left] + level[right])
    neighbours = u8(neighbours + below[left] + below[x] + below[right])
    return (neighbours == 3) | ((neighbours == 2) & (level[x] == 1))


@kernel
def life(cells: u8[::1], out: u8[::1], height: i64, width: i64):
    for index in prange(height):
        y = i64(index)
        above, below = cells[(y + height - 1) % height * width :], cells[(y + 1) % height * width :]
        level, row = cells[y * width :], out[y * width :]
        row[0] = next_cell(above, level, below, width - 1, 0, 1)
        for x in range(width - 2):
            row[x + 1] = next_cell(above, level, below, x, x + 1, x + 2)
        row[width - 1] = next_cell(above, level, below, width - 2, width - 1, 0)


@helper
def gradient(above, level, below, left, x, right):
    falling, rising = below[right] - above[left], above[right] - below[left]
    across = falling + rising + f32(2) * (level[right] - level[left])
    down = falling - rising + f32(2) * (below[x] - above[x])
    return math.sqrt(across * across + down * down)


@kernel
def sobel(image: f32[::1], edges: f32[::1], height: i64, width: i64):
    for index in prange(height):
        y = i64(index)
        above, below = image[max(y - 1, 0) * width :], image[min(y + 1, height - 1) * width :]
        level, row = image[y * width :], edges[y * width :]
        row[0] = gradient(above, level, below, 0, 0, 1)
        for x in range(width - 2):
            row[x + 1] = gradient(above, level, below, x, x + 1, x + 2)
        row[width - 1] = gradient(above, level, below, width - 2, width - 1, width - 1)


@kernel
def fir(signal: f32[::1], taps: f32[::1], out: f32[::1]):
    block = 2048
    for index in prange((out.size + block - 1) // block):
        first = index * block
        part = out[first : first + block]
        for i in range(part.size):
            part[i] = 0
        for k in range(0, taps.size - 3, 4):
            window = signal[first + k :]
            a, b, c, d = taps[k], taps[k + 1], taps[k + 2], taps[k + 3]
            for i in range(part.size):
                part[i] += a * window[i] + b * window[i + 1] + c * window[i + 2] + d * window[i + 3]
        for k in range(taps.size // 4 * 4, taps.size):
            for i in range(part.size):
                part[i] += taps[k] * signal[first + k + i]


@kernel
def hash(keys: u32[::1], hashes: u32[::1]):
    for i in prange(keys.size):
        bits = keys[i]
        bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x85EBCA6B))
        bits = u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))
        hashes[i] = bits ^ (bits >> u32(16))


@kernel
def collatz(lengths: i32[::1]):
    for i in prange(lengths.size):
        value, steps = i64(i) + 1, 0
        while value != 1:
            value = 3 * value + 1 if value & 1 else value >> 1
            steps += 1
        lengths[i] = steps


@kernel
def binary_search(ordered: f32[::1], queries: f32[::1], places: i32[::1]):
    # With the range halved whatever the comparison says, a block of searches takes each step together.
    block = 256
    for index in prange((queries.size + block - 1) // block):
        wanted, low = queries[index * block : (index + 1) * block], places[index * block : (index + 1) * block]
        for i in range(low.size):
            low[i] = 0
        remaining = ordered.size
        while remaining > 1:
            half = remaining >> 1
            for i in range(low.size):
                low[i] += half * (ordered[u32(low[i] + half - 1)] < wanted[i])
            remaining -= half
        for i in range(low.size):
            low[i] += ordered[u32(low[i])] < wanted[i]


@kernel
def particles(position: f32[::1], velocity: f32[::1], count: i64, dt: f32):
    for i in prange(count):
        x, y, z = u64(3 * i), u64(3 * i + 1), u64(3 * i + 2)
        climb = velocity[y] - f32(9.81) * dt
        height = position[y] + climb * dt
        position[x] += velocity[x] * dt
        position[y] = abs(height)
        position[z] += velocity[z] * dt
        velocity[y] = -climb if height < 0 else climb


@helper
def ordered_key(bits):
    """An integer that sorts as the float with these bits does. LLVM vectorises a minimum of integers, not of floats."""
    return i32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def argmin(x: f32[::1]):
    # Only the block that holds the minimum is searched for its place.
    block = 8192
    bits = x.view(np.int32)
    least = np.empty((x.size + block - 1) // block, np.int32)
    for index in prange(least.size):
        part = bits[index * block : (index + 1) * block]
        best = i32(2**31 - 1)
        for i in range(part.size):
            best = min(best, ordered_key(part[i]))
        least[index] = best
    winner = 0
    for index in range(least.size):
        if least[index] < least[winner]:
            winner = index
    place = winner * block
    while ordered_key(bits[place]) != least[winner]:
        place += 1
    return place


@kernel
def resample(image: f32[::1], side: i64, out: f32[::1], out_side: i64):
    # Every row reads the same columns, and blending the two source rows first halves the gathers.
    scale = f32(side / out_side)
    lefts, shares = np.empty(out_side, np.uint32), np.empty(out_side, np.float32)
    for x in range(out_side):
        lefts[x] = u32(f32(x) * scale)
        shares[x] = f32(x) * scale - f32(lefts[x])
    for y in prange(out_side):
        v = f32(y) * scale
        top = i64(v)
        down = v - f32(top)
        above, below, row = image[top * side :], image[min(top + 1, side - 1) * side :], out[y * out_side :]
        blend = np.empty(side + 1, np.float32)
        for x in range(side):
            blend[x] = above[x] + (below[x] - above[x]) * down
        blend[side] = blend[side - 1]
        for x in range(out_side):
            left = lefts[x]
            row[x] = blend[left] + (blend[left + u32(1)] - blend[left]) * shares[x]


@kernel
def few_rows(matrix: f32[::1], sums: f32[::1], columns: i64):
    for index in prange(sums.size):
        row = matrix[index * columns :]
        total = f32(0)
        for column in range(columns):
            total += row[column]
        sums[index] = total


@kernel
def levenshtein(letters: u8[::1], offsets: i32[::1], query: u8[::1], distances: i32[::1]):
    for word in prange(distances.size):
        # Numba hoists this allocation out of the parallel loop.
        row = np.empty(32, np.int32)
        for j in range(query.size + 1):
            row[j] = j
        for at in range(u64(offsets[word]), u64(offsets[word + 1])):
            letter, diagonal = letters[at], row[0]
            left = i32(diagonal + 1)
            row[0] = left
            for j in range(query.size):
                replaced = i32(diagonal + (letter != query[j]))
                diagonal = row[j + 1]
                left = min(min(replaced, i32(diagonal + 1)), i32(left + 1))
                row[j + 1] = left
        distances[word] = row[query.size]


@kernel
def dot(x: f64[::1], y: f64[::1]):
    total = 0.0
    for i in prange(x.size):
        total += x[i] * y[i]
    return total
