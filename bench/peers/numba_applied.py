"""bench/cases/applied.ts in Numba."""

import math

import numpy as np
from numba import get_num_threads, prange

from numba_suite import HANDS
from numba_support import f32, f64, helper, i32, i64, registrar, u8, u32, u64

KERNELS = {}
kernel = registrar(KERNELS)


@kernel
def primes(limit: i64):
    count = 0
    for hand in prange(HANDS):
        for block in range(2 + hand * 256, limit, HANDS * 256):
            for n in range(block, min(block + 256, limit)):
                d, is_prime = 2, 1
                while d * d <= n:
                    if u32(n) % u32(d) == 0:
                        is_prime = 0
                        break
                    d += 1
                count += is_prime
    return count


@kernel
def crc(data: u8[::1], table: u32[::1], sums: u32[::1], length: i64):
    for packet in prange(sums.size):
        row, total = data[packet * length :], u32(0xFFFFFFFF)
        for i in range(length):
            total = u32(table[u8(total ^ row[i])] ^ (total >> u32(8)))
        sums[packet] = ~total


@kernel
def group_by(keys: i32[::1], prices: f64[::1], totals: f64[::1], counts: i32[::1]):
    shares = get_num_threads()
    own_totals, own_counts = np.zeros((shares, totals.size)), np.zeros((shares, totals.size), np.int32)
    for share in prange(shares):
        for row in range(u64(share * keys.size // shares), u64((share + 1) * keys.size // shares)):
            if prices[row] >= 0.1:
                own_totals[share, u32(keys[row])] += prices[row]
                own_counts[share, u32(keys[row])] += 1
    for share in range(shares):
        for key in range(totals.size):
            totals[key] += own_totals[share, key]
            counts[key] += own_counts[share, key]


@kernel
def grey(rgb: u8[::1], out: u8[::1]):
    for i in prange(out.size):
        out[i] = i32(0.299 * rgb[u64(3 * i)] + 0.587 * rgb[u64(3 * i + 1)] + 0.114 * rgb[u64(3 * i + 2)] + 0.5)


@kernel
def base64(data: u8[::1], alphabet: u8[::1], text: u8[::1]):
    for i in prange(data.size // 3):
        bits = u32(data[u64(3 * i)]) << 16 | u32(data[u64(3 * i + 1)]) << 8 | data[u64(3 * i + 2)]
        for k in range(4):
            text[u64(4 * i + k)] = alphabet[bits >> (18 - 6 * k) & 63]


@kernel
def forest(rows: f32[::1], features: i32[::1], values: f32[::1], scores: f32[::1], trees: i64):
    for index in prange(scores.size):
        row, score = rows[index * 20 :], f32(0)
        for tree in range(trees):
            root, node = tree * 511, 0
            while features[u64(root + node)] >= 0:
                node = 2 * node + 2 - (row[u32(features[u64(root + node)])] < values[u64(root + node)])
            score += values[u64(root + node)]
        scores[index] = score / f32(trees)


@kernel
def heat(u: f64[::1], out: f64[::1], n: i64, rate: f64):
    for z in prange(n - 2):
        for y in range(1, n - 1):
            start = ((i64(z) + 1) * n + y) * n
            level, row = u[start:], out[start:]
            front, back, above, below = u[start - n * n :], u[start + n * n :], u[start - n :], u[start + n :]
            for x in range(n - 2):
                around = front[x + 1] + back[x + 1] + above[x + 1] + below[x + 1] + level[x] + level[x + 2]
                row[x + 1] = level[x + 1] + rate * (around - 6 * level[x + 1])


@kernel
def column_sums(table: f64[::1], sums: f64[::1], rows: i64):
    shares, columns = get_num_threads(), sums.size
    private = np.zeros((shares, columns + 16))
    for share in prange(shares):
        own = private[share]
        for row in range(share * rows // shares, (share + 1) * rows // shares):
            for column in range(columns):
                own[column] += table[u64(row * columns + column)]
    for share in range(shares):
        for column in range(columns):
            sums[column] += private[share, column]


@kernel
def lennard_jones(atoms: f64[::1], count: i64, box: f64):
    energy = 0.0
    for hand in prange(HANDS):
        for i in range(hand, count, HANDS):
            others = atoms[3 * (i + 1) :]
            for j in range(count - i - 1):
                squared = 0.0
                for axis in range(3):
                    gap = atoms[3 * i + axis] - others[3 * j + axis]
                    gap -= box * np.rint(gap / box)
                    squared += gap * gap
                sixth = 1 / (squared + 0.5) ** 3
                energy += 0.0 if squared > 6.25 else 4 * sixth * (sixth - 1)
    return energy


@kernel
def biquad(source: f32[::1], output: f32[::1], channels: i64, length: i64):
    for channel in prange(channels):
        samples, out = source[channel * length :], output[channel * length :]
        first, second = f32(0), f32(0)
        for t in range(length):
            x = samples[t]
            y = f32(0.2) * x + first
            first = f32(0.4) * x + f32(0.37) * y + second
            second = f32(0.2) * x - f32(0.2) * y
            out[t] = y


@kernel
def median(image: u8[::1], out: u8[::1], height: i64, width: i64):
    for y in prange(height - 2):
        window = np.empty(9, np.uint8)
        for x in range(width - 2):
            for n in range(9):
                value, at = image[u64((i64(y) + n // 3) * width + x + n % 3)], n
                while at > 0 and window[u64(at - 1)] > value:
                    window[u64(at)] = window[u64(at - 1)]
                    at -= 1
                window[u64(at)] = value
            out[u64((i64(y) + 1) * width + x + 1)] = window[4]


@kernel
def haversine(latitudes: f64[::1], longitudes: f64[::1], distances: f64[::1]):
    radians = math.pi / 180
    for i in prange(distances.size - 1):
        north = math.sin((latitudes[i + 1] - latitudes[i]) * radians / 2)
        east = math.sin((longitudes[i + 1] - longitudes[i]) * radians / 2)
        a = north**2 + math.cos(latitudes[i + 1] * radians) * math.cos(latitudes[i] * radians) * east**2
        distances[i + 1] = 2 * 6371 * math.atan2(math.sqrt(a), math.sqrt(1 - a))


@kernel
def walsh(signal: f32[::1], out: f32[::1]):
    for i in prange(out.size):
        out[i] = signal[i]
    half, scale = 1, f32(math.sqrt(0.5))
    while half < out.size:
        for block in prange(out.size // (2 * half)):
            low, high = out[block * 2 * half :], out[block * 2 * half + half :]
            for k in range(half):
                low[k], high[k] = (low[k] + high[k]) * scale, (low[k] - high[k]) * scale
        half *= 2


@kernel
def modular_power(bases: i32[::1], exponents: i32[::1], out: i32[::1], modulus: u64):
    for i in prange(out.size):
        result, base, rest = u64(1), u64(bases[i]) % modulus, exponents[i]
        while rest > 0:
            product = result * base % modulus
            result = product if rest & 1 else result
            base = base * base % modulus
            rest >>= 1
        out[i] = result


@helper
def bit_count(word):
    word = u32(word - u32(word >> u32(1) & u32(0x55555555)))
    word = u32((word & u32(0x33333333)) + (word >> u32(2) & u32(0x33333333)))
    return u32(u32(u32(word + (word >> u32(4))) & u32(0x0F0F0F0F)) * u32(0x01010101)) >> u32(24)


@kernel
def hamming(queries: u32[::1], codes: u32[::1], nearest: i32[::1]):
    for index in prange(nearest.size):
        query, best = queries[8 * index :], 257
        for code in range(codes.size // 8):
            distance = i32(0)
            for k in range(8):
                distance = i32(distance + i32(bit_count(u32(query[k] ^ codes[8 * code + k]))))
            if distance < best:
                best, nearest[index] = distance, code


@kernel
def motif(text: u8[::1], pattern: u8[::1]):
    count = 0
    for i in prange(text.size - pattern.size + 1):
        k = 0
        while k < pattern.size and text[u64(i64(i) + k)] == pattern[u64(k)]:
            k += 1
        count += k == pattern.size
    return count


@kernel
def shortest_paths(weights: i32[::1], paths: i32[::1], n: i64):
    for i in prange(n * n):
        paths[i] = weights[i]
    for k in range(n):
        onward = paths[k * n :]
        for i in prange(n):
            row = paths[i * n :]
            first = row[k]
            for j in range(n):
                row[j] = min(row[j], i32(first + onward[j]))


@kernel
def convolution(source: f32[::1], weights: f32[::1], out: f32[::1], channels: i64, side: i64):
    for index in prange(channels * side):
        to, y = i64(index) // side, i64(index) % side
        total = out[index * side :]
        for x in range(side):
            total[x] = 0
        for channel in range(channels):
            for dy in range(max(0, 1 - y), min(3, side + 1 - y)):
                row, taps = source[(channel * side + y + dy - 1) * side :], weights[(to * channels + channel) * 9 + dy * 3 :]
                a, b, c = taps[0], taps[1], taps[2]
                total[0] += b * row[0] + c * row[1]
                for x in range(side - 2):
                    total[x + 1] += a * row[x] + b * row[x + 1] + c * row[x + 2]
                total[side - 1] += a * row[side - 2] + b * row[side - 1]
        for x in range(side):
            total[x] = max(total[x], f32(0))


@kernel
def page_rank(offsets: i32[::1], targets: i32[::1], rank: f64[::1], out: f64[::1]):
    shares = get_num_threads()
    private = np.zeros((shares, out.size))
    for share in prange(shares):
        own = private[share]
        for node in range(share * rank.size // shares, (share + 1) * rank.size // shares):
            part = 0.85 * rank[node] / (offsets[node + 1] - offsets[node])
            for edge in range(u64(offsets[node]), u64(offsets[node + 1])):
                own[u32(targets[edge])] += part
    for node in prange(out.size):
        total = 0.15 / out.size
        for share in range(shares):
            total += private[share, node]
        out[node] = total


@kernel
def knapsack(weights: i32[::1], values: i32[::1], table: i32[::1], capacity: i64):
    for room in prange(capacity):
        table[room] = 0
    # A step is too short to repay threads.
    for item in range(weights.size):
        before, after = table[item % 2 * capacity :], table[(item + 1) % 2 * capacity :]
        weight, value = min(weights[item], capacity), values[item]
        for room in range(weight):
            after[room] = max(before[room], 0)
        kept, rest = before[weight:], after[weight:]
        for room in range(capacity - weight):
            rest[room] = max(kept[room], i32(before[room] + value))
