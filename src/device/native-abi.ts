/** The C declarations that generated kernels and the thread pool share. They need no header. */

/** The most values that one fault can report. */
export const FAULT_SLOTS = 32;

/** `int isokernel_main(double *exchange, void *array0, ...)`, as `Entry` describes it. */
export const ENTRY_SYMBOL = 'isokernel_main';

/** `void isokernel_bind(iso_runner, iso_logger, const iso_interrupts *)`, called once before the entry. Any may be null. */
export const BIND_SYMBOL = 'isokernel_bind';

export const NATIVE_ABI = `
/* What a task returns when it did not fault, and a job when no task did. Otherwise: a site, or -1 for no memory. */
enum { ISO_DONE = -2 };

/* An array that threads may accumulate into copies of. */
typedef struct {
  void *array;
  long long length, bytes;
  /* Sets every element of a copy to the value that merging ignores. */
  void (*fill)(void *copy, long long length);
  void (*merge)(void *array, const void *copy, long long from, long long to);
} iso_copy;

typedef struct {
  /* One for each of the job's copies: the array itself, or this thread's copy. */
  void *const *arrays;
  /* The job's scratch_bytes, aligned to 64, for this thread alone. */
  void *scratch;
  /* Where a faulting task puts its values: ${FAULT_SLOTS} slots. */
  double *fault;
  /* Nonzero when no other thread of the job updates the arrays that this one does. */
  int exclusive;
} iso_thread;

typedef struct {
  /* Runs the tasks in [from, to), stopping at the first that faults. */
  int (*run)(const void *context, long long from, long long to, const iso_thread *thread);
  const void *context;
  long long tasks, scratch_bytes;
  /* The whole job's time on one core: an estimate if bounded, else only a lower bound. */
  double nanoseconds;
  /* An estimate of the element updates in the whole job that are atomic unless exclusive. */
  double updates;
  /* contended: some array without a copy is updated by several tasks, atomically unless exclusive. */
  int bounded, contended, copy_count;
  const iso_copy *copies;
  /* Receives the values of the lowest task that faults: room for ${FAULT_SLOTS} slots. */
  double *fault;
} iso_job;

typedef int (*iso_runner)(const iso_job *job);
typedef void (*iso_logger)(int site);

/* How often Ctrl-C has been pressed. */
typedef struct { unsigned presses; } iso_interrupts;
`;
