/**
 * The thread pool. It is text, because a worker has no file of its own and a build tool may rewrite a function.
 *
 * A job gives each of several seats a contiguous range of its tasks. Seat 0 is the caller and seat n is always the same
 * worker. A thread claims batches from the front of its own range, then from the back of the others. A worker reads
 * the job only inside the gate, which the caller shuts when nothing is left to claim. So the caller waits for no
 * worker that is starting, asleep or compiling.
 *
 * A worker gets one message, as it starts. It finds a kernel's binary in the memory, and V8 shares the compiled code.
 */
import { FAULT_SLOTS } from '../../device/native-abi.ts';
import { AREA, DONE, MERGE_PARTS } from '../../device/wasm-abi.ts';
import { CONTROL, ORDER, TRAPPED } from './control.ts';

const JOB = 'RECORD ID LOOP CONTEXT MERGING FIRST SEATS LEAST MOST ARENA STRIDE COPIES EXCLUSIVE FAULT';

const state = (): string => `
const { load, store, add, sub, and, or, compareExchange, wait, notify } = Atomics;
const control = new Int32Array(buffer), addresses = new Uint32Array(buffer), clock = performance;
const now = () => clock.now() * 1e6;
const DONE = ${DONE}, EPOCH = ${CONTROL.epoch}, GATE = ${CONTROL.gate}, READY = ${CONTROL.ready};
const ${JOB.split(' ').map((field, n) => `${field} = ${CONTROL.job + n}`)};
// A seat's words. A range is (end: 16, next: 16).
const RANGE = 0, ASLEEP = 1, FILLED = 2, STATUS = 3, seatAt = (seat) => ${CONTROL.seats} + ${CONTROL.seat} * seat;
const OPEN = 1 << 30, WAITING = 1 << 29, NO_FAULT = 0x7fffffff, MOST_TASKS = 0x7fff;
// Times are in nanoseconds: the least work that pays for one more thread, for one more claim, and for a wake.
const SHARE_TIME = 2500, BATCH_TIME = 2000, WAKE_TIME = 60000, SPIN_TIME = 60000;
// What an atomic update costs beyond a plain one, and the time to fill and merge a byte of a copy.
const ATOMIC_TIME = 10, BYTE_TIME = 0.3, MOST_COPY_BYTES = 1 << 28;

// A loop's ratio is the time that it last took, over its estimate.
function loopOf(kernel, number) {
  const { exports } = kernel;
  return ((kernel.loops ??= [])[number] ??= {
    run: exports['run' + number], clear: exports['clear' + number], merge: exports['merge' + number],
    areaBytes: exports.taskBytes.value, ratio: 1,
  });
}
`;

const WORK = `
const areaOf = (seat) => addresses[ARENA] + (seat - 1) * addresses[STRIDE];

// Each thread that joins wakes two more, so that none makes many system calls.
function rouse(seat) {
  for (let next = 2 * seat + 1; next <= 2 * seat + 2 && next < control[SEATS]; next++) {
    const bell = seatAt(next) + ASLEEP;
    if (load(control, bell) && and(control, bell, 0)) notify(control, bell);
  }
}

// Takes a batch from the front or the back of a range, and gives it as a range, or 0.
function claim(at, isFront) {
  for (;;) {
    const range = load(control, at), next = range & 0xffff, end = range >> 16;
    if (next === end) return 0;
    const size = Math.min(end - next, Math.max(control[LEAST], Math.min(control[MOST], (end - next) >> 2)));
    if (compareExchange(control, at, range, isFront ? range + size : range - (size << 16)) === range)
      return isFront ? ((next + size) << 16) | next : (end << 16) | (end - size);
  }
}

function runBatch(loop, seat, area, from, to) {
  const context = control[CONTEXT], copies = seat && control[COPIES] && area + control[COPIES];
  if (control[MERGING]) {
    for (let other = 1; other < control[MERGING]; other++)
      if (control[seatAt(other) + FILLED]) loop.merge(context, areaOf(other) + control[COPIES], from, to);
    return DONE;
  }
  if (copies && !control[seatAt(seat) + FILLED]) {
    control[seatAt(seat) + FILLED] = 1;
    loop.clear(context, copies);
  }
  return loop.run(control[FIRST] + from, control[FIRST] + to, context, area, copies, control[EXCLUSIVE]);
}

// Runs batches until none is left to claim, and gives the number of tasks.
function work(loop, seat, area) {
  const seats = control[SEATS];
  let done = 0;
  rouse(seat);
  for (let step = 0; step < seats; step++) {
    for (let batch; (batch = claim(seatAt((seat + step) % seats) + RANGE, step === 0)); ) {
      // Batches do not overlap, so their first tasks put their faults in order.
      const from = batch & 0xffff, rank = (from << 16) | seat;
      let lowest = load(control, FAULT), status;
      if (rank > lowest) continue;
      try {
        status = runBatch(loop, seat, area, from, batch >> 16);
      } catch {
        status = ${TRAPPED};
      }
      done += (batch >> 16) - from;
      if (status === DONE) continue;
      control[seatAt(seat) + STATUS] = status;
      for (let seen; rank < lowest && (seen = compareExchange(control, FAULT, lowest, rank)) !== lowest; ) lowest = seen;
    }
  }
  return done;
}
`;

const CALLER = `
let foundAsleep = 0, workTime = 0, savedTime = 0;

// Runs the job that the control words describe. Leaves in workTime about how long one thread would have taken.
function forkAndJoin(loop, tasks, seats, least, most, area) {
  for (let seat = 0; seat < seats; seat++)
    control[seatAt(seat) + RANGE] = (((seat + 1) * tasks / seats) << 16) | (seat * tasks / seats);
  control[SEATS] = seats, control[LEAST] = least, control[MOST] = most, control[FAULT] = NO_FAULT;
  const start = now();
  or(control, GATE, OPEN);
  add(control, EPOCH, 1);
  const done = work(loop, 0, area), idle = now();
  and(control, GATE, ~OPEN);
  for (let gate; (gate = load(control, GATE)) & ~WAITING; ) {
    if (gate & WAITING) wait(control, GATE, gate);
    else if (host.mayWait && now() - idle > SPIN_TIME) or(control, GATE, WAITING);
  }
  and(control, GATE, ~WAITING);
  const time = now() - start;
  workTime = Math.max(time, (idle - start) * Math.min(tasks / (done || 1), 2 * seats));
  savedTime += workTime - time;
  if (control[FAULT] === NO_FAULT) return DONE;
  const seat = control[FAULT] & 0xffff, values = areaOf(seat) + ${AREA.fault};
  if (seat) new Uint8Array(memory.buffer).copyWithin(area + ${AREA.fault}, values, values + ${8 * FAULT_SLOTS});
  return control[seatAt(seat) + STATUS];
}

// Chooses between copies, atomics and running alone. Gives the number of seats, negated for atomics.
function plan(tasks, time, updates, contended, copyBytes) {
  const count = Math.min(tasks, 1 + load(control, ${CONTROL.started}), Math.floor(time / SHARE_TIME));
  if (count < 2) return 1;
  if (time < WAKE_TIME && load(control, seatAt(1) + ASLEEP)) {
    // Waking pays only if more launches follow, as they do when the last was a moment ago.
    const before = foundAsleep;
    if ((foundAsleep = now()) - before > time + SPIN_TIME) return 1;
  }
  if (!contended && !copyBytes) return count;
  let best = 1, least = 0.9 * time;
  for (let seats = 2; !contended && seats <= count && (seats - 1) * copyBytes <= MOST_COPY_BYTES; seats++) {
    const cost = time / seats + (copyBytes * BYTE_TIME * seats) / 2;
    if (cost < least) least = cost, best = seats;
  }
  if (best > 1 && least < (1.25 * time) / count) return best;
  return load(control, READY) && (time + updates * ATOMIC_TIME) / count < least ? -count : best;
}

function mergeCopies(loop, seats, copyBytes, area) {
  control[MERGING] = seats;
  if ((seats - 1) * copyBytes * BYTE_TIME < 8 * SHARE_TIME) runBatch(loop, 0, area, 0, ${MERGE_PARTS});
  else forkAndJoin(loop, ${MERGE_PARTS}, seats, 4, ${MERGE_PARTS}, area);
}

function share(kernel, number, tasks, estimate, updates, bounded, contended, copyBytes, context, area) {
  const loop = loopOf(kernel, number), { areaBytes } = loop;
  let each = (estimate / tasks) * loop.ratio, spent = 0, status = DONE;
  area >>>= 0;
  if (each * tasks > 2 * SHARE_TIME) host.recruit(each * tasks);
  for (let first = 0, count; first < tasks && status === DONE; first += count) {
    count = Math.min(tasks - first, MOST_TASKS);
    const planned = plan(count, each * count, (updates * count) / tasks, contended, copyBytes);
    const seats = Math.abs(planned), isCopied = planned > 1 && copyBytes > 0;
    const stride = Math.ceil((areaBytes + (isCopied ? copyBytes : 0)) / 128) * 128;
    const arena = seats > 1 && host.arena(stride * (seats - 1));
    if (arena) {
      control[RECORD] = kernel.record, control[ID] = kernel.id, control[LOOP] = number, control[CONTEXT] = context;
      control[MERGING] = 0, control[FIRST] = first, control[ARENA] = arena, control[STRIDE] = stride;
      control[COPIES] = isCopied ? areaBytes : 0, control[EXCLUSIVE] = planned > 0;
      for (let seat = 1; isCopied && seat < seats; seat++) control[seatAt(seat) + FILLED] = 0;
      // A task of unknown length may be the long one, so such tasks go in the smallest batches that pay.
      const home = Math.ceil(count / seats), batch = Math.min(Math.ceil(BATCH_TIME / each), bounded ? home : (home >> 4) + 1);
      status = forkAndJoin(loop, count, seats, batch, bounded ? home : batch, area);
      // What atomics cost says nothing of the work.
      spent += planned > 0 ? workTime : Math.max(workTime - updates * ATOMIC_TIME, workTime / 8);
      if (status === DONE && isCopied) mergeCopies(loop, seats, copyBytes, area);
    } else {
      // Workers may come, or the job prove long, so it runs in parts and plans again.
      if (!bounded || each * count > WAKE_TIME) count = Math.min(count, 1 + Math.min(3 * first, tasks >> 3));
      const start = now();
      status = loop.run(first, first + count, context, area, 0, 1);
      const time = now() - start;
      if (time > 2 * SHARE_TIME) host.recruit(Math.max(0, time - each * count));
      spent += time;
      each = Math.max(each, spent / (first + count));
    }
  }
  // One slow run may have been the engine's first, or a pause of the whole process.
  if (estimate > 0) loop.ratio = Math.min(spent / estimate, bounded ? 4 * loop.ratio + 1 : Infinity);
  return status;
}
`;

const WORKER = `
const MOST_KERNELS = 64, kernels = new Map();
let pages = 0;

// An engine may tell this thread late that another has grown the memory.
function catchUp() {
  if (pages !== (pages = load(control, ${CONTROL.pages}))) memory.grow(0);
}

const binaryAt = (record) =>
  new Uint8Array(memory.buffer, record + 4, new Uint32Array(memory.buffer, record, 1)[0]).slice();

function instantiate(id, record, binary) {
  const kernel = { id, record };
  const imports = { memory, log() {}, share: (isUntouched, ...job) => share(kernel, ...job) };
  kernel.exports = new WebAssembly.Instance(new WebAssembly.Module(binary), { host: imports }).exports;
  if (kernels.set(id, kernel).size > MOST_KERNELS) kernels.delete(kernels.keys().next().value);
  return kernel;
}

function join(seat) {
  let unknown;
  try {
    if (!(add(control, GATE, 1) & OPEN) || seat >= control[SEATS]) return;
    catchUp();
    const kernel = kernels.get(control[ID]);
    if (kernel) return void work(loopOf(kernel, control[LOOP]), seat, areaOf(seat));
    rouse(seat);
    unknown = [control[ID], addresses[RECORD], binaryAt(addresses[RECORD])];
  } finally {
    if (sub(control, GATE, 1) === WAITING + 1) notify(control, GATE);
  }
  instantiate(...unknown);
  join(seat);
}

function serve(seat) {
  const bell = seatAt(seat) + ASLEEP;
  add(control, READY, 1);
  for (let seen = 0, active = now(); ; ) {
    for (let spins = 0; spins < 64 && load(control, EPOCH) === seen; ) spins++;
    if (seen !== (seen = load(control, EPOCH)) && seat < control[SEATS]) {
      join(seat);
      active = now();
    } else if (now() - active > SPIN_TIME) {
      // It says so first and looks once more, so that either a job sees this or this sees the job.
      store(control, bell, 1);
      if (load(control, EPOCH) === seen) wait(control, bell, 1);
      store(control, bell, 0);
      active = now();
    }
  }
}

// Takes seat 0 for a thread that must not wait, and runs whole launches.
function lead(tell) {
  const ORDER = ${CONTROL.order}, WANTED = ${CONTROL.wanted};
  for (;;) {
    wait(control, ORDER, ${ORDER.none});
    if (compareExchange(control, ORDER, ${ORDER.waiting}, ${ORDER.running}) !== ${ORDER.waiting}) continue;
    const [id, record, exchange, area, taskArea, arena, room] = addresses.subarray(${CONTROL.request}), start = now();
    savedTime = 0;
    host.arena = (bytes) => {
      addresses[WANTED] = Math.max(addresses[WANTED], Math.min(bytes, 2 ** 31));
      return bytes <= room ? arena : 0;
    };
    try {
      catchUp();
      const kernel = kernels.get(id) ?? instantiate(id, record, binaryAt(record));
      control[${CONTROL.status}] = kernel.exports.main(exchange, area, taskArea);
    } catch {
      control[${CONTROL.status}] = ${TRAPPED};
    }
    control[${CONTROL.microseconds}] = Math.min((now() - start + savedTime) / 1000, 2 ** 30);
    store(control, ORDER, ${ORDER.none});
    tell();
  }
}
`;

/**
 * A script that declares `pool(buffer, memory, host)`, which gives a `Share`. With a seat and a port too, it serves there
 * and never returns.
 */
export const poolSource = (): string => `'use strict';
function pool(buffer, memory, host, place, port) {
${state()}${WORK}${CALLER}${WORKER}
if (port) place > 0 ? serve(place) : lead(() => port.postMessage(0));
return share;
}`;
