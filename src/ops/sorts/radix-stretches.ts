/** One pass of a radix sort on a CPU, where each thread takes a long stretch and has its own row of counts. */
import { library, parallel } from 'isokernel';
import { DIGITS, digitOf, type Pass } from './digits.ts';

export function sortStretches(pass: Pass): void {
  const { keys, sortedKeys, values, sortedValues, offsets, count, size } = pass;
  for (const n of parallel(count)) {
    for (let digit = 0; digit < DIGITS; digit++) offsets[n * DIGITS + digit] = 0;
    const end = Math.min(n * size + size, keys.length);
    for (let i = n * size; i < end; i++) offsets[n * DIGITS + digitOf(pass, keys[i])]++;
  }
  const places = new Int32Array(DIGITS);
  for (let n = 0; n < count; n++)
    for (let digit = 0; digit < DIGITS; digit++) places[digit] += offsets[n * DIGITS + digit];
  for (let digit = 0, place = 0; digit < DIGITS; digit++) {
    const total = places[digit];
    places[digit] = place;
    place = (place + total) | 0;
  }
  for (let n = 0; n < count; n++) {
    for (let digit = 0; digit < DIGITS; digit++) {
      const total = offsets[n * DIGITS + digit];
      offsets[n * DIGITS + digit] = places[digit];
      places[digit] += total;
    }
  }
  for (const n of parallel(count)) {
    const end = Math.min(n * size + size, keys.length);
    for (let i = n * size; i < end; i++) {
      const key = keys[i];
      const place = offsets[n * DIGITS + digitOf(pass, key)]++;
      sortedKeys[place] = key;
      if (values) sortedValues![place] = values[i];
    }
  }
}

library(() => ({ parallel, DIGITS, digitOf, sortStretches }));
