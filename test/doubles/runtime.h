// What a compiled kernel and the double of the driver know of each other.
#pragma once

struct DoubleIndex {
  unsigned x, y, z;
};

enum DoubleAccess { READS, WRITES, IS_ATOMIC, FENCES };

struct DoubleRuntime {
  DoubleIndex thread, group, groupSize, groups;
  // `line` tells one barrier or shuffle from another.
  void (*barrier)(int line);
  unsigned (*shuffle)(unsigned value, int distance, int line);
  // Sometimes lets another thread run first.
  void (*interleave)();
  // Hears of each access, in a double that looks for races.
  void (*touch)(const void *at, unsigned long bytes, DoubleAccess kind);
  // Gives four channels.
  void (*sample)(unsigned long long texture, float x, float y, float *out);
  // Does not return.
  void (*fail)(int status, const char *what, int line);
  // Eight bytes, by the card's address for them.
  unsigned long long (*load)(unsigned long long address);
};

struct DoubleKernel {
  const char *name;
  void (*run)(void **arguments);
  // One letter each: `p` for a pointer, `w` for a 32-bit word.
  const char *parameters;
  unsigned launchBound;
};

struct DoubleModule {
  DoubleRuntime **runtime;
  char *sharedFrom, *sharedTo;
  // Ends with a null name.
  const DoubleKernel *kernels;
};

enum { ILLEGAL_ADDRESS = 700, MISALIGNED_ADDRESS = 716, LAUNCH_FAILED = 719 };
