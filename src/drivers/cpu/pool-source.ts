/**
 * The thread pool, as C that needs no header. It implements `iso_runner`.
 *
 * A launch gives each of several seats a contiguous range of its tasks. Seat 0 is the caller and seat n is always
 * the same worker. A thread claims batches from the front of its own range, then from the back of the others.
 * Nobody is assigned anything, so the caller waits only for batches that have been claimed.
 *
 * A worker reads the job only while it holds claimed tasks that it has not reported. A range carries the launch's
 * epoch, so a worker that is late for one launch can claim nothing of the next.
 */
import { OUT_OF_MEMORY } from '../../device/artifact.ts';
import { FAULT_SLOTS, NATIVE_ABI } from '../../device/native-abi.ts';

export const MAX_THREADS = 512;

/** `iso_runner isokernel_pool(int threads)`. Sets how many threads a launch may use, and starts none. */
export const POOL_SYMBOL = 'isokernel_pool';

const SYSTEM = `
typedef long long i64;
typedef unsigned long long u64;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define FETCH(op, place, value) __atomic_fetch_##op(&(place), value, __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define REPLACE(place, old, value) \\
  __atomic_compare_exchange_n(&(place), &(old), value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
/* Processors fetch cache lines in pairs. */
#define OWN_LINE __attribute__((aligned(128)))

#ifdef __x86_64__
#define RELAX() __asm__ volatile("pause")
enum { SYS_FUTEX = 202 };
#else
#define RELAX() __asm__ volatile("isb")
enum { SYS_FUTEX = 98 };
#endif

/* Room for a pthread_attr_t, a sigset_t or a cpu_set_t of any C library. */
typedef struct { u64 words[32]; } opaque;
int pthread_attr_init(opaque *), pthread_attr_destroy(opaque *);
int pthread_attr_setstacksize(opaque *, unsigned long), pthread_attr_setdetachstate(opaque *, int);
int pthread_create(void **, const opaque *, void *(*)(void *), void *);
int sigfillset(opaque *), pthread_sigmask(int, const opaque *, opaque *), sched_yield(void);
int posix_memalign(void **, unsigned long, unsigned long);
void free(void *);

/* sleep_on returns when the word is not the value, at a wake, after a timeout that is not 0, or for no reason. */
#ifdef __APPLE__
enum { DETACHED = 2, SET_MASK = 3, CLOCK_UPTIME_RAW = 8, COMPARE_AND_WAIT = 1 };
u64 clock_gettime_nsec_np(int);
int __ulock_wait(unsigned, void *, u64, unsigned), __ulock_wake(unsigned, void *, u64);
static i64 now(void) { return clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }
static void sleep_on(unsigned *word, unsigned value, i64 timeout) {
  __ulock_wait(COMPARE_AND_WAIT, word, value, timeout / 1000);
}
static void wake(unsigned *word) { __ulock_wake(COMPARE_AND_WAIT, word, 0); }
#else
enum { DETACHED = 1, SET_MASK = 2, CLOCK_MONOTONIC = 1, FUTEX_WAIT = 128, FUTEX_WAKE = 129 };
typedef struct { long seconds, nanoseconds; } timespec;
int clock_gettime(int, timespec *);
long syscall(long, ...);
static i64 now(void) {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.seconds * 1000000000 + time.nanoseconds;
}
static void sleep_on(unsigned *word, unsigned value, i64 timeout) {
  timespec time = { 0, timeout };
  syscall(SYS_FUTEX, word, (long)FUTEX_WAIT, (long)value, timeout ? &time : 0);
}
static void wake(unsigned *word) { syscall(SYS_FUTEX, word, (long)FUTEX_WAKE, 1L); }
#endif

/* Gives null on failure. The seat then stays empty, and the others take its tasks. */
static void *start_thread(void *(*routine)(void *), void *argument, int stack_bytes) {
  opaque attributes, all, before;
  void *thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, DETACHED);
  sigfillset(&all);
  pthread_sigmask(SET_MASK, &all, &before);
  if (pthread_create(&thread, &attributes, routine, argument)) thread = 0;
  pthread_sigmask(SET_MASK, &before, 0);
  pthread_attr_destroy(&attributes);
  return thread;
}

/*
 * Linux, above all in a virtual machine, may wake a worker on the caller's core and leave it there for seconds while
 * other cores idle. So a sleeping worker is confined to its own share of the process's CPUs, which leaves out the
 * caller's. It is let go (share 0) once it runs, so that it can still leave a core that another process takes.
 */
void *pthread_self(void);
#ifdef __APPLE__
static int current_cpu(void) { return -1; }
static void confine(void *thread, int share, int shares, int caller) {}
#else
int sched_getcpu(void), getpid(void);
int sched_getaffinity(int, unsigned long, opaque *), pthread_setaffinity_np(void *, unsigned long, const opaque *);
static int current_cpu(void) { return sched_getcpu(); }
static void confine(void *thread, int share, int shares, int caller) {
  opaque allowed, own = { { 0 } };
  if (!thread || sched_getaffinity(getpid(), sizeof allowed, &allowed)) return;
  int count = 0, first = 0;
  for (int word = 0; share && shares > 1 && word < 32; word++) {
    for (u64 bits = allowed.words[word]; bits; bits &= bits - 1) {
      int cpu = 64 * word + __builtin_ctzll(bits);
      if (!count++) first = cpu;
      if (count == 1 || (count - 2) % (shares - 1) != share - 1) continue;
      if (cpu == caller) cpu = first;
      own.words[cpu / 64] |= 1ULL << cpu % 64;
    }
  }
  pthread_setaffinity_np(thread, sizeof own, share < count && shares <= count ? &own : &allowed);
}
#endif
`;

const STATE = `
/* Times are in nanoseconds. */
enum {
  MAX_THREADS = ${MAX_THREADS},
  /* The least work that pays for one more spinning thread, and for one more claim. */
  SHARE_TIME = 1500, BATCH_TIME = 1000,
  /* A shorter job is over before a sleeping worker arrives. */
  WAKE_TIME = 50000,
  /* How long an idle thread spins, and how often a worker offers its core meanwhile. */
  SPIN_TIME = 60000, YIELD_TIME = 15000,
  /* How long a job of unknown length runs before others join it. */
  PATIENCE = 5000,
  /* A caller inside a long task cannot watch the clock, so worker 1 looks this often, this many times. */
  NAP_TIME = 1000000, NAPS = 20,
  /* What an atomic update costs beyond a plain one when cores share the array. */
  ATOMIC_TIME = 10,
  /* The memory kept between launches for each thread, and the most that all the copies of a job may take. */
  KEPT_BYTES = 8 << 20, MAX_COPY_BYTES = 1 << 30,
  /* A range is (epoch: 32, end: 16, next: 16), in units of one task unless there are more than this. */
  MAX_UNITS = 0xffff,
  /* In pool.pending: the caller has gone to sleep. */
  WAITING = 1 << 30,
  HISTORY = 64,
  /* In each cycle of launches, a short job that is shared is first timed alone, the first time with a cold cache. */
  CYCLE = 768, PROBES = 3,
  /* If it then loses in so many of the next launches, as it can between distant cores, it runs alone for a while. */
  TRIALS = 12, LOSSES = 9, SOLO_TIME = 4000000,
  /* The launches before a cycle, in which the workers wake. */
  RUN_UP = 16,
};
/* The time to fill and merge one byte of a copy, in memory that is kept and in fresh pages. */
#define KEPT_BYTE_TIME 0.08
#define FRESH_BYTE_TIME 0.6
#define NO_FAULT (~0ULL)

typedef struct {
  int seats;
  /* Nonzero when the threads update the real arrays together; otherwise workers have copies. */
  int atomic;
  /* How long the caller works before the others join. */
  i64 patience;
  /* Not null when the launch is to be timed against those that ran alone. */
  struct pace *trial;
} plan;
static const plan ALONE = { 1 };

/* Scratch and copies. The seats' slices follow the header. */
typedef struct { i64 bytes OWN_LINE; } block;

static struct seat {
  u64 range OWN_LINE;
  unsigned bell OWN_LINE;
  int started, site;
  void *thread;
  /* The caller's CPU when this worker was last confined. */
  int avoids;
  /* The last epoch in which this seat filled its copies. */
  u64 filled;
  double fault[${FAULT_SLOTS}];
} seats[MAX_THREADS];

static struct {
  /* Read before a claim, when they may already belong to a later launch. The claim then fails. */
  u64 epoch OWN_LINE;
  i64 join_at;
  int seats, least, most;
  /* Read only after a claim. */
  int atomic;
  const iso_job *job;
  i64 first, grain, stride;
  char *memory;
  /* (unit: 16, seat: 16) of the lowest batch that faulted. */
  u64 fault;

  /* Units that no thread has reported as done. */
  unsigned pending OWN_LINE;

  u64 awake[MAX_THREADS / 64] OWN_LINE;
  /* Worker 1 will look at the current launch without being woken. */
  int watching;
  int threads, caller_cpu;

  int busy OWN_LINE;
  block *spare;
  /* When a short job last found the workers asleep. */
  i64 found_asleep;
  /* Bodies of unknown length that ran long the last time. */
  void *ran_long[HISTORY];
  /* A worker ran part of the last launch. */
  int helped;
  /* Short bodies: their time alone over their estimate in the last two runs, and the work that is still to run alone. */
  struct pace { void *run; float ratios[2], solo; unsigned step, losses; } paces[HISTORY];
} pool;
`;

const MEMORY = `
static i64 padded(i64 bytes) { return (bytes + 127) & -128; }

static i64 copy_bytes(const iso_job *job) {
  i64 bytes = 0;
  for (int n = 0; n < job->copy_count; n++) bytes += padded(job->copies[n].bytes);
  return bytes;
}

/* A slice holds the table of arrays, the scratch, and then any copies. */
static i64 table_bytes(const iso_job *job) { return padded(job->copy_count * sizeof(void *)); }
static i64 slice_bytes(const iso_job *job) { return table_bytes(job) + padded(job->scratch_bytes); }

static block *borrow(i64 bytes) {
  block *spare = EXCHANGE(pool.spare, 0);
  if (spare && spare->bytes >= bytes) return spare;
  free(spare);
  void *fresh;
  if (posix_memalign(&fresh, sizeof(block), sizeof(block) + bytes)) return 0;
  ((block *)fresh)->bytes = bytes;
  return fresh;
}

static void give_back(block *memory) {
  if (memory) free(memory->bytes > (i64)KEPT_BYTES * LOAD(pool.threads) ? memory : EXCHANGE(pool.spare, memory));
}

static void furnish(iso_thread *thread, const iso_job *job, char *slice, int copied) {
  void **table = (void **)slice;
  thread->arrays = table;
  thread->scratch = slice + table_bytes(job);
  slice += slice_bytes(job);
  for (int n = 0; n < job->copy_count; n++) {
    const iso_copy *copy = &job->copies[n];
    table[n] = copied ? slice : copy->array;
    if (copied) copy->fill(slice, copy->length);
    slice += padded(copy->bytes);
  }
}
`;

const WORKERS = `
static void *serve(void *seat);

static void keep_apart(struct seat *seat, void *thread) {
  int caller = LOAD(pool.caller_cpu);
  STORE(seat->avoids, caller);
  confine(thread, seat - seats, LOAD(pool.threads), caller);
}

static void let_go(void) { confine(pthread_self(), 0, 0, 0); }

/* Wakes or starts up to two of the first seats. Each of those does the same, so nobody makes many system calls. */
static void rouse(int count) {
  for (int base = 0, left = 2; base < count; base += 64) {
    u64 asleep = ~LOAD(pool.awake[base / 64]) & (base ? ~0ULL : ~1ULL);
    if (count - base < 64) asleep &= (1ULL << (count - base)) - 1;
    for (; asleep; asleep &= asleep - 1) {
      u64 bit = asleep & -asleep;
      if (FETCH(or, pool.awake[base / 64], bit) & bit) continue;
      struct seat *seat = &seats[base + __builtin_ctzll(bit)];
      FETCH(add, seat->bell, 1);
      int started = EXCHANGE(seat->started, 1);
      if (!started) STORE(seat->thread, start_thread(serve, seat, 2 << 20));
      if (!started || LOAD(seat->avoids) != LOAD(pool.caller_cpu)) keep_apart(seat, LOAD(seat->thread));
      wake(&seat->bell);
      if (!--left) return;
    }
  }
}

/* Takes a batch from the front or the back of a range, and gives its size in units. */
static int claim(struct seat *seat, unsigned epoch, int front, int *unit) {
  for (u64 range = LOAD(seat->range);;) {
    int next = range & MAX_UNITS, end = range >> 16 & MAX_UNITS;
    if (range >> 32 != epoch || next == end) return 0;
    int size = (end - next) / 4, least = LOAD(pool.least), most = LOAD(pool.most);
    if (size > most) size = most;
    if (size < least) size = least;
    if (size > end - next) size = end - next;
    *unit = front ? next : end - size;
    if (REPLACE(seat->range, range, front ? range + size : range - ((u64)size << 16))) return size;
  }
}

/* Runs batches until none is left to claim, and gives the number of units. */
static int work(int index, u64 epoch) {
  struct seat *seat = &seats[index];
  int count = LOAD(pool.seats), done = 0, invited = 0, unit, size;
  iso_thread thread;
  for (int step = 0, victim = index; step < count; step++, victim = victim + 1 < count ? victim + 1 : 0) {
    for (; (size = claim(&seats[victim], epoch, !step, &unit)); done += size) {
      const iso_job *job = pool.job;
      invited = invited || index || !pool.join_at || now() >= pool.join_at;
      if (invited) rouse(count);
      if (!done) {
        int copied = index && job->copy_count && !pool.atomic;
        furnish(&thread, job, pool.memory + index * pool.stride, copied);
        if (copied) seat->filled = epoch;
        thread.fault = seat->fault;
        thread.exclusive = !pool.atomic;
      }
      /* Batches do not overlap, so their first units put their faults in order. */
      u64 rank = (u64)unit << 16 | index, lowest = LOAD(pool.fault);
      if (rank > lowest) continue;
      i64 from = pool.first + unit * pool.grain, to = from + size * pool.grain;
      int site = job->run(job->context, from, to < job->tasks ? to : job->tasks, &thread);
      if (site == ISO_DONE) continue;
      seat->site = site;
      while (rank < lowest && !REPLACE(pool.fault, lowest, rank)) {}
    }
  }
  return done;
}

static void *serve(void *argument) {
  struct seat *seat = argument;
  int index = seat - seats, naps = 0;
  u64 *awake = &pool.awake[index / 64], bit = 1ULL << index % 64, seen = 0;
  int resting = 0;
  unsigned bell = 0;
  let_go();
  for (i64 active = now(), yielded = active;;) {
    u64 epoch = LOAD(pool.epoch);
    i64 join_at = LOAD(pool.join_at);
    int open = epoch != seen && (!join_at || now() >= join_at);
    if (epoch != seen && join_at && index == 1) naps = NAPS;
    if (open) seen = epoch;
    if (open && index < LOAD(pool.seats)) {
      if (resting) FETCH(or, *awake, bit), let_go();
      resting = 0;
      int done = work(index, epoch);
      if (done && FETCH(sub, pool.pending, done) == (unsigned)(WAITING + done)) wake(&pool.pending);
      if (done) active = now();
    } else if (!resting) {
      i64 time = now();
      if (time - yielded > YIELD_TIME) {
        int cpu = current_cpu();
        if (cpu >= 0 && cpu == LOAD(pool.caller_cpu)) keep_apart(seat, pthread_self()), let_go();
        if (time - active > YIELD_TIME) sched_yield();
        yielded = time;
      }
      for (int n = 0; n < 16 && LOAD(pool.epoch) == epoch; n++) RELAX();
      if (time - active < SPIN_TIME) continue;
      keep_apart(seat, pthread_self());
      /* Say so first and look once more, so that either a launch sees this or this sees the launch. */
      bell = LOAD(seat->bell);
      FETCH(and, *awake, ~bit);
      resting = 1;
    } else if (index == 1 && LOAD(pool.watching) != (naps > 0)) {
      STORE(pool.watching, naps > 0);
    } else {
      sleep_on(&seat->bell, bell, naps ? NAP_TIME : 0);
      if (naps) naps--;
      if (LOAD(seat->bell) == bell) continue;
      FETCH(or, *awake, bit), let_go();
      resting = 0;
      active = yielded = now();
    }
  }
}
`;

const LAUNCH = `
/* Runs the tasks from 'first' on, on the planned seats. The caller holds pool.busy. */
static int fork_and_join(const iso_job *job, i64 first, plan plan, char *memory, i64 stride) {
  i64 tasks = job->tasks - first, grain = (tasks + MAX_UNITS - 1) / MAX_UNITS;
  int units = (tasks + grain - 1) / grain, home = (units + plan.seats - 1) / plan.seats;
  double worthwhile = (double)BATCH_TIME * job->tasks / (job->nanoseconds * grain + 1);
  /* A task of unknown length may be the long one, so such tasks go in the smallest batches that pay. */
  int cap = job->bounded ? home : home / 16 + 1, batch = worthwhile < cap ? (int)worthwhile + 1 : cap;
  u64 epoch = pool.epoch + 1;
  for (int n = 0; n < plan.seats; n++) {
    u64 next = n * units / plan.seats, end = (n + 1) * units / plan.seats;
    RELEASE(seats[n].range, epoch << 32 | end << 16 | next);
  }
  RELEASE(pool.pending, units);
  RELEASE(pool.join_at, plan.patience ? now() + plan.patience : 0);
  RELEASE(pool.seats, plan.seats);
  RELEASE(pool.least, job->bounded ? batch : 1);
  RELEASE(pool.most, job->bounded ? home : batch);
  pool.job = job, pool.first = first, pool.grain = grain, pool.fault = NO_FAULT;
  pool.atomic = plan.atomic, pool.memory = memory, pool.stride = stride;
  int cpu = current_cpu(), moved = cpu != pool.caller_cpu;
  if (moved) STORE(pool.caller_cpu, cpu);
  STORE(pool.epoch, epoch);
  if (plan.patience && (moved || !LOAD(pool.watching))) rouse(2);

  unsigned done = work(0, epoch);
  pool.helped = done < (unsigned)units;
  i64 since = 0;
  for (int spins = 1; LOAD(pool.pending) != done; spins++) {
    RELAX();
    if (spins % 32) continue;
    if (!since) since = now();
    if (now() - since < SPIN_TIME) continue;
    FETCH(add, pool.pending, WAITING - done);
    for (unsigned left; (left = LOAD(pool.pending)) != WAITING;) sleep_on(&pool.pending, left, 0);
    break;
  }
  if (pool.fault == NO_FAULT) return ISO_DONE;
  struct seat *seat = &seats[pool.fault & 0xffff];
  __builtin_memcpy(job->fault, seat->fault, sizeof seat->fault);
  return seat->site;
}

enum { MERGE_PARTS = 1024 };
typedef struct { const iso_job *job; int count; void **tables[MAX_THREADS]; } merger;

/* Where a part of an array starts. Parts are whole cache lines, given an aligned array. */
static i64 part_start(i64 length, i64 part) {
  return part == MERGE_PARTS ? length : length * part / MERGE_PARTS & -64;
}

static int merge_parts(const void *context, i64 from, i64 to, const iso_thread *thread) {
  const merger *all = context;
  for (int n = 0; n < all->job->copy_count; n++) {
    const iso_copy *copy = &all->job->copies[n];
    i64 start = part_start(copy->length, from), end = part_start(copy->length, to);
    for (int k = 0; k < all->count && start < end; k++) copy->merge(copy->array, all->tables[k][n], start, end);
  }
  return ISO_DONE;
}

static void merge_copies(const iso_job *job, int count) {
  merger all;
  all.job = job, all.count = 0;
  for (int n = 1; n < count; n++)
    if (seats[n].filled == pool.epoch) all.tables[all.count++] = (void **)(pool.memory + n * pool.stride);
  iso_job merging = { .run = merge_parts, .context = &all, .tasks = MERGE_PARTS, .bounded = 1 };
  merging.nanoseconds = all.count * copy_bytes(job) * KEPT_BYTE_TIME / 2;
  if (merging.nanoseconds < 4 * SHARE_TIME) merge_parts(&all, 0, MERGE_PARTS, 0);
  else fork_and_join(&merging, 0, (plan){ count }, 0, 0);
}

static double copy_time(i64 bytes) { return bytes * (bytes > KEPT_BYTES ? FRESH_BYTE_TIME : KEPT_BYTE_TIME); }

static int history_of(const iso_job *job) { return (u64)job->run * 0x9e3779b97f4a7c15ULL >> 32 & (HISTORY - 1); }

/* Null unless the job is so short that an estimate which is too high could make threads cost more than they save. */
static struct pace *pace_of(const iso_job *job) {
  if (!job->bounded || job->nanoseconds >= WAKE_TIME) return 0;
  struct pace *pace = &pool.paces[history_of(job)];
  if (pace->run != (void *)job->run) *pace = (struct pace){ (void *)job->run, { 1, 1 }, .step = CYCLE - RUN_UP };
  return pace;
}

static float best_ratio(const struct pace *pace) { return pace->ratios[pace->ratios[1] < pace->ratios[0]]; }

static void judge(struct pace *pace, const iso_job *job, i64 elapsed) {
  float ratio = elapsed / job->nanoseconds;
  if (!pool.helped || ratio <= pace->ratios[0] || ratio <= pace->ratios[1] || ++pace->losses < LOSSES) return;
  pace->solo = SOLO_TIME / ratio;
  pace->step = CYCLE - RUN_UP;
}

/* Chooses between copies, atomics and running alone, for work of a known length. */
static plan plan_bounded(const iso_job *job, int count, double time, double updates) {
  struct pace *pace = pace_of(job);
  if (pace && best_ratio(pace) < 1) time *= best_ratio(pace);
  if (time < (double)SHARE_TIME * count) count = time / SHARE_TIME;
  if (count < 2) return ALONE;
  struct pace *trial = 0;
  if (pace) {
    if (pace->solo > 0) return pace->solo -= job->nanoseconds, ALONE;
    unsigned step = ++pace->step % CYCLE;
    if (step < PROBES) return pace->losses = 0, ALONE;
    if (step < PROBES + TRIALS) trial = pace;
  }
  if (time < WAKE_TIME && !(LOAD(pool.awake[0]) & 2)) {
    /* Waking pays only if more launches follow, as they do when the last was a moment ago. */
    i64 moment = now();
    if (moment - EXCHANGE(pool.found_asleep, moment) > time + SPIN_TIME) return ALONE;
  }
  if (!job->contended && !job->copy_count) return (plan){ count, .trial = trial };
  plan best = { 1, .trial = trial };
  double least = 0.9 * time;
  if (!job->contended) {
    i64 bytes = copy_bytes(job);
    for (int n = 2; n <= count && (n - 1) * bytes <= MAX_COPY_BYTES; n++) {
      double cost = time / n + copy_time(bytes) * n / 2;
      if (cost < least) least = cost, best.seats = n;
    }
    if (best.seats > 1 && least < 1.25 * time / count) return best;
  }
  return (time + updates * ATOMIC_TIME) / count < least ? (plan){ count, 1, .trial = trial } : best;
}

/* Plans the tasks from 'first' on. The earlier ones ran alone and took 'elapsed'. */
static plan plan_job(const iso_job *job, i64 first, i64 elapsed) {
  i64 tasks = job->tasks - first, bytes = copy_bytes(job);
  int threads = LOAD(pool.threads), count = tasks < threads ? tasks : threads;
  if (count < 2) return ALONE;
  double part = (double)tasks / job->tasks, time = job->nanoseconds * part, updates = job->updates * part;
  if (job->bounded) return plan_bounded(job, count, time, updates);

  if (first && (double)elapsed * tasks / first > time) time = (double)elapsed * tasks / first;
  plan plan = { count, job->contended || bytes > MAX_COPY_BYTES, PATIENCE };
  if (plan.atomic) {
    /* Nobody can join a caller that updates without atomics, so it risks that only on a small share of the tasks. */
    if (job->tasks >= 4 * threads && (time + updates * ATOMIC_TIME) / count > 0.9 * time) return ALONE;
  } else if (bytes) {
    if ((count - 1) * bytes > MAX_COPY_BYTES) plan.seats = 1 + MAX_COPY_BYTES / bytes;
    plan.patience += copy_time(bytes) * plan.seats / 2;
  }
  if (time > 4 * plan.patience) plan.patience = 0;
  return plan;
}

/* Gives 0, having run nothing, if another launch has the pool or there is no memory for so many threads. */
static int run_together(const iso_job *job, i64 first, plan plan, int *site) {
  if (EXCHANGE(pool.busy, 1)) return 0;
  i64 stride = slice_bytes(job) + (plan.atomic ? 0 : copy_bytes(job));
  block *memory = stride ? borrow(stride * plan.seats) : 0;
  int possible = memory || !stride;
  if (possible) {
    void **history = &pool.ran_long[history_of(job)];
    i64 patience = plan.patience, start = patience || plan.trial ? now() : 0;
    if (*history == (void *)job->run) plan.patience = 0;
    *site = fork_and_join(job, first, plan, memory ? (char *)(memory + 1) : 0, stride);
    if (patience) *history = now() - start > 4 * patience ? (void *)job->run : 0;
    if (*site == ISO_DONE && job->copy_count && !plan.atomic) merge_copies(job, plan.seats);
    if (plan.trial) judge(plan.trial, job, now() - start);
  }
  give_back(memory);
  RELEASE(pool.busy, 0);
  return possible;
}

static int run_alone(const iso_job *job, i64 from, i64 to) {
  i64 bytes = slice_bytes(job);
  block *memory = bytes ? borrow(bytes) : 0;
  if (bytes && !memory) return ${OUT_OF_MEMORY};
  iso_thread thread = { .fault = job->fault, .exclusive = 1 };
  if (memory) furnish(&thread, job, (char *)(memory + 1), 0);
  int site = job->run(job->context, from, to, &thread);
  give_back(memory);
  return site;
}

/* Runs the rest of a job alone. */
static int run_timed(const iso_job *job, i64 first) {
  struct pace *pace = first ? 0 : pace_of(job);
  i64 start = pace ? now() : 0;
  int site = run_alone(job, first, job->tasks);
  if (pace && site == ISO_DONE) {
    pace->ratios[0] = pace->ratios[1];
    pace->ratios[1] = (now() - start) / job->nanoseconds;
  }
  return site;
}

static int run(const iso_job *job) {
  int site = ISO_DONE, threads = LOAD(pool.threads);
  for (i64 first = 0, start = 0; first < job->tasks && site == ISO_DONE;) {
    plan plan = plan_job(job, first, first ? now() - start : 0);
    if (plan.seats > 1 && run_together(job, first, plan, &site)) break;
    if (threads == 1) return run_alone(job, first, job->tasks);
    if (plan.seats == 1 && job->bounded) return run_timed(job, first);
    /* The pool may come free or the job prove long, so run a part alone and plan again. */
    if (!first) start = now();
    i64 most = job->tasks / (4 * threads), size = 1 + (first < most ? first : most);
    i64 end = first + size < job->tasks ? first + size : job->tasks;
    site = run_alone(job, first, end);
    first = end;
  }
  return site;
}

iso_runner ${POOL_SYMBOL}(int threads) {
  STORE(pool.threads, threads);
  return run;
}
`;

export const POOL_SOURCE = NATIVE_ABI + SYSTEM + STATE + MEMORY + WORKERS + LAUNCH;
