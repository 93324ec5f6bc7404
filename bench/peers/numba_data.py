"""bench/cases/everyday/data.ts in Numba."""

import math

import numpy as np
from numba import get_num_threads, prange

from numba_suite import HANDS
from numba_support import f32, f64, helper, i32, i64, registrar, routine, u8, u16, u32, u64

KERNELS = {}
kernel = registrar(KERNELS)


@kernel
def covariance(table: f64[::1], means: f64[::1], out: f64[::1], rows: i64, columns: i64):
    centred = np.empty((columns, rows))
    for column in prange(columns):
        line, total = centred[column], 0.0
        for row in range(rows):
            line[row] = table[u64(row * columns + i64(column))]
            total += line[row]
        mean = total / rows
        means[column] = mean
        for row in range(rows):
            line[row] -= mean
    for index in prange(columns):
        # Long and short rows of the triangle alternate, so that the threads' shares are even.
        a = i64(index) // 2 if index & 1 else columns - 1 - i64(index) // 2
        for b in range(a, columns):
            first, second, total = centred[a], centred[b], 0.0
            for row in range(rows):
                total += first[row] * second[row]
            out[a * columns + b] = out[b * columns + a] = total / (rows - 1)


@kernel
def viterbi(seen: u8[::1], moves: f32[::1], emits: f32[::1], paths: u8[::1], length: i64):
    for sequence in prange(seen.size // length):
        row, path = seen[sequence * length :], paths[sequence * length :]
        came, scores, following = np.empty(length * 8, np.uint8), np.empty(8, np.float32), np.empty(8, np.float32)
        for to in range(8):
            scores[to] = 0
        for t in range(length):
            for to in range(8):
                best, origin = scores[0] + moves[to], 0
                for state in range(1, 8):
                    score = scores[state] + moves[state * 8 + to]
                    origin = state if score > best else origin
                    best = max(best, score)
                came[t * 8 + to], following[to] = origin, best + emits[to * 4 + row[t]]
            for to in range(8):
                scores[to] = following[to]
        last = 0
        for state in range(1, 8):
            if scores[state] > scores[last]:
                last = state
        for t in range(length - 1, -1, -1):
            path[u64(t)] = last
            last = i64(came[u64(t * 8 + last)])


@helper
def rotate(word, by):
    return u32(u32(word >> u32(by)) | u32(word << u32(32 - by)))


@kernel
def sha256(data: u8[::1], constants: u32[::1], initial: u32[::1], digests: u32[::1]):
    for index in prange(data.size // 64):
        block, w = i64(index), np.empty(64, np.uint32)
        row, digest = data[block * 64 :], digests[block * 8 :]
        for i in range(16):
            w[i] = u32(row[4 * i]) << 24 | u32(row[4 * i + 1]) << 16 | u32(row[4 * i + 2]) << 8 | row[4 * i + 3]
        for i in range(16, 64):
            s0 = rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ (w[i - 15] >> u32(3))
            s1 = rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ (w[i - 2] >> u32(10))
            w[i] = w[i - 16] + s0 + w[i - 7] + s1
        a, b, c, d = initial[0], initial[1], initial[2], initial[3]
        e, f, g, h = initial[4], initial[5], initial[6], initial[7]
        for i in range(64):
            choice = u32((e & f) ^ (~e & g))
            first = u32(h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice + constants[i] + w[i])
            second = u32((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c)))
            h, g, f, e, d, c, b, a = g, f, e, u32(d + first), c, b, a, u32(first + second)
        words = (a, b, c, d, e, f, g, h)
        for i in range(8):
            digest[i] = initial[i] + words[i]


@helper
def is_space(byte):
    return (byte == 32) | (u8(byte - 9) <= 4)


@kernel
def word_count(text: u8[::1], counts: i32[::1]):
    lines, words, characters = i64(text[0] == 10), i64(not is_space(text[0])), i64(text[0] & 0xC0 != 0x80)
    for hand in prange(HANDS):
        start, end = i64(hand) * (text.size - 1) // HANDS, (i64(hand) + 1) * (text.size - 1) // HANDS
        part, ends, starts, leads = text[start:], i32(0), i32(0), i32(0)
        for i in range(end - start):
            byte = part[i + 1]
            ends = i32(ends + (byte == 10))
            starts = i32(starts + (is_space(part[i]) & ~is_space(byte)))
            leads = i32(leads + (byte & 0xC0 != 0x80))
        lines += ends
        words += starts
        characters += leads
    counts[0], counts[1], counts[2] = lines, words, characters


@routine
def shared_neighbours(offsets, neighbours, u):
    start, end, found = i64(offsets[u]), i64(offsets[u + 1]), 0
    for edge in range(start, end):
        v = u32(neighbours[u64(edge)])
        i, j, last = start, i64(offsets[v]), i64(offsets[v + u32(1)])
        while i < end and j < last:
            first, second = neighbours[u64(i)], neighbours[u64(j)]
            found += first == second
            i += first <= second
            j += first >= second
    return found


@kernel
def triangles(offsets: i32[::1], neighbours: i32[::1]):
    count = 0
    for u in prange(offsets.size - 1):
        count += shared_neighbours(offsets, neighbours, i64(u))
    return count


@kernel
def hash_join(keys: i32[::1], values: f32[::1], products: i32[::1], amounts: f32[::1], costs: f32[::1]):
    mask = u64(keys.size - 1)
    for order in prange(products.size):
        key = products[order]
        slot = u64(u32(u32(key) * u32(0x9E3779B1)) >> u32(15)) & mask
        while keys[slot] != key and keys[slot] != -1:
            slot = (slot + u64(1)) & mask
        costs[order] = amounts[order] * values[slot] * f32(keys[slot] == key)


@kernel
def logistic(features: f64[::1], labels: u8[::1], weights: f64[::1], gradient: f64[::1]):
    shares, width, loss = get_num_threads(), weights.size, 0.0
    own = np.empty((shares, width))
    for share in prange(shares):
        mine, lost = np.zeros(width), 0.0
        for index in range(i64(share) * labels.size // shares, (i64(share) + 1) * labels.size // shares):
            row, label, z = features[index * width :], labels[u64(index)], 0.0
            for j in range(width):
                z += weights[j] * row[j]
            p = 1 / (1 + math.exp(-z))
            lost -= math.log(abs(1.0 - label - p))
            for j in range(width):
                mine[j] += (p - label) * row[j]
        loss += lost
        for j in range(width):
            own[share, j] = mine[j]
    for j in range(width):
        gradient[j] = 0
        for share in range(shares):
            gradient[j] += own[share, j]
    return loss / labels.size


@kernel
def queens(n: i64):
    every, solutions = (1 << n) - 1, 0
    for pair in prange(n * n):
        first, second, found = i64(pair) // n, i64(pair) % n, 0
        if abs(first - second) >= 2:
            stack, row = np.empty((16, 4), np.int32), 2
            columns, left = 1 << first | 1 << second, 4 << first | 2 << second
            right = 1 << first >> 2 | 1 << second >> 1
            stack[2, 0], stack[2, 1], stack[2, 2], stack[2, 3] = columns, left, right, every & ~(columns | left | right)
            while row >= 2:
                at = u64(row)
                bit = stack[at, 3] & -stack[at, 3]
                stack[at, 3] ^= bit
                if bit == 0:
                    row -= 1
                elif row == n - 1:
                    found += 1
                else:
                    columns, left, right = stack[at, 0] | bit, (stack[at, 1] | bit) << 1, (stack[at, 2] | bit) >> 1
                    row += 1
                    at = u64(row)
                    stack[at, 0], stack[at, 1], stack[at, 2] = columns, left, right
                    stack[at, 3] = every & ~(columns | left | right)
        solutions += found
    return solutions


@kernel
def query(day: u16[::1], quantity: u8[::1], discount: f64[::1], price: f64[::1], start: i64, end: i64, most: i64):
    revenue = 0.0
    for row in prange(day.size):
        is_due = (day[row] >= start) & (day[row] < end) & (quantity[row] < most)
        revenue += price[row] * discount[row] * (is_due & (discount[row] >= 0.03) & (discount[row] <= 0.07))
    return revenue


@kernel
def visits(offsets: i32[::1], durations: f64[::1], summary: f64[::1]):
    for index in prange(offsets.size - 1):
        visitor, count, mean, squares, largest = i64(index), 0.0, 0.0, 0.0, -1e308
        for at in range(u64(offsets[visitor]), u64(offsets[visitor + 1])):
            value = durations[at]
            gap, count = value - mean, count + 1
            mean += gap / count
            squares += gap * (value - mean)
            largest = max(largest, value)
        summary[3 * visitor] = mean
        summary[3 * visitor + 1] = math.sqrt(squares / (count - 1)) if count > 1 else 0.0
        summary[3 * visitor + 2] = largest
