/** What the pool's library offers Node besides the pool: a launch on a thread of its own, and a watch for Ctrl-C. */

/** koffi passes at most 64 arguments, and the exchange buffer is one. */
export const MAX_ARGUMENTS = 64;

/** An `errand`, in 32-bit words. The caller owns the memory. */
export const ERRAND = { done: 0, status: 1, microseconds: 2, words: 6 + 2 * MAX_ARGUMENTS } as const;

const each = (text: (n: number) => string): string =>
  Array.from({ length: MAX_ARGUMENTS }, (_, n) => text(n)).join(',');

const ERRANDS = `
/* An entry ignores the arguments that it does not take. */
typedef int (*any_entry)(${each(() => 'void *')});
typedef struct { unsigned done; int status, microseconds; any_entry entry; void *a[${MAX_ARGUMENTS}]; } errand;

static void *run_errand(void *argument) {
  errand *e = argument;
  i64 start = now();
  e->status = e->entry(${each((n) => `e->a[${n}]`)});
  i64 time = (now() - start) / 1000;
  e->microseconds = time < 1 << 30 ? time : 1 << 30;
  STORE(e->done, 1);
  /* The event loop's helper may be waiting, and a call that blocks. */
  wake(&e->done), wake(&e->done);
  return 0;
}

/* Gives 0, having run nothing, if there is no thread to be had. */
int isokernel_start(errand *e, any_entry entry, void **arguments, int count) {
  e->entry = entry;
  for (int n = 0; n < count; n++) e->a[n] = arguments[n];
  return start_thread(run_errand, e, 8 << 20) != 0;
}

/* Waits for under a second, and says whether the errand is done. */
int isokernel_wait(errand *e, int microseconds) {
  for (i64 end = now() + 1000LL * microseconds, left; !LOAD(e->done) && (left = end - now()) > 1000;)
    sleep_on(&e->done, 0, left);
  return LOAD(e->done);
}
`;

const INTERRUPTS = `
typedef void (*handler)(int, void *, void *);
/* Room for a struct sigaction of any C library. */
typedef struct { handler handler; opaque rest; } action;
int sigaction(int, const action *, action *);
enum { SIGINT = 2 };

/* In nanoseconds. A parent such as npm passes on the signal that the terminal has sent here too. */
#define ECHO_TIME 200000000

static iso_interrupts interrupts OWN_LINE;
static i64 last_press;
static handler next_handler;

static void hear_press(int signal, void *details, void *context) {
  i64 moment = now(), last = LOAD(last_press);
  if (moment - last > ECHO_TIME && EXCHANGE(last_press, moment) == last) FETCH(add, interrupts.presses, 1);
  next_handler(signal, details, context);
}

iso_interrupts *isokernel_interrupts(void) { return &interrupts; }

/* Goes in front of Node's handler. Of no other, or two such libraries could end up calling each other. */
void isokernel_hear(void) {
  action current;
  if (sigaction(SIGINT, 0, &current) || (u64)current.handler <= 1) return;
  if (!next_handler) next_handler = current.handler;
  if (current.handler != next_handler) return;
  current.handler = hear_press;
  sigaction(SIGINT, &current, 0);
}
`;

/** It follows `POOL_SOURCE`. */
export const ERRAND_SOURCE = ERRANDS + INTERRUPTS;
