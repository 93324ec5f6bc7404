// The state of the double: cards, memory and streams. One lock guards all of it.
//
// A stream does nothing until somebody asks for its results, so a missing wait shows as stale data. Breaking a rule
// is reported on the standard error, and fails the context for good, even where the caller ignores the status.
#pragma once
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "threads.h"

enum {
  INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALISED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_IMAGE = 200,
  INVALID_CONTEXT = 201, NO_BINARY = 209, INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600,
  CAPTURE_UNSUPPORTED = 900, UPDATE_FAILED = 910,
};

using Address = unsigned long long;
using Lock = std::unique_lock<std::mutex>;

struct Card {
  const char *architecture;
  unsigned wave;
  int holds;
  size_t used;
  Failure failure;
};

// Thrown for a broken rule.
[[noreturn]] inline void refuse(int status, std::string what) { throw Failure{status, what}; }
inline void require(bool holds, int status, const char *what) {
  if (!holds) refuse(status, what);
}

// What the tests can set and read.
struct Controls {
  long long capacity = 4ll << 30, hostCapacity = 4ll << 30;
  // While it is set, no stream makes progress.
  long long held;
  long long version, hostUsed, violations, objects, launches, instantiations, updates, queries;
  // While it is set, the cards lack whatever the vendor's attributes call optional.
  long long isPlain;
};

// Handles count up and are never used again, so a stale one is always noticed.
struct Object {
  Card *card;
  virtual ~Object() {}
};

struct Memory {
  Card *card;
  char *mapping, *bytes;
  size_t mapped, size;
  bool isHost, isCoherent;
  // What it is a mapping of, if it was not allocated.
  std::shared_ptr<Object> source;
  bool isBarred;
};

struct Stream;
struct Point {
  std::shared_ptr<Stream> stream;
  size_t position;
};

struct Command {
  // Commands that differ in this cannot replace each other in a graph.
  std::string kind;
  // It may give up the lock for a while.
  std::function<void(Lock &)> run;
  Point after;
  // For a wait on something outside the process, which can only be polled.
  std::function<bool()> isReady;
};

struct Stream : Object {
  std::deque<Command> pending;
  size_t queued = 0, wanted = 0, done = 0;
  bool isCapturing = false;
  std::vector<Command> captured;
};

struct State {
  std::mutex mutex;
  std::condition_variable demand, progress;
  std::map<Address, std::shared_ptr<Object>> objects;
  std::map<Address, Memory> memory;
  std::vector<std::shared_ptr<Stream>> busy;
  Address nextHandle = 0x7000'0000'0000, nextAddress = 0x9000'0000'0000;
  Controls controls;
  Failure latest;
  // How many have started to run.
  size_t dispatches = 0;
  bool isStarted = false;
};

// Never destroyed, as the worker outlives `exit`.
inline State &state = *new State();
inline thread_local Card *current;
inline thread_local int capturesOpen;

inline int report(Card *card, const Failure &failure) {
  fprintf(stderr, "The test double found %s.\n", failure.what.c_str());
  state.controls.violations++;
  state.latest = failure;
  if (card && !card->failure.status) card->failure = failure;
  return failure.status;
}

template <class Handle> void add(Handle *out, std::shared_ptr<Object> object) {
  object->card = current;
  state.objects[state.nextHandle += 16] = object;
  state.controls.objects++;
  *out = (Handle)state.nextHandle;
}

template <class Kind> std::shared_ptr<Kind> find(const void *handle) {
  auto found = state.objects.find((Address)handle);
  auto object = found == state.objects.end() ? nullptr : std::dynamic_pointer_cast<Kind>(found->second);
  require(!!object, INVALID_HANDLE, "a handle that is destroyed, or of another kind");
  require(object->card == current, INVALID_HANDLE, "a handle of a context that is not current");
  return object;
}

template <class Kind> std::shared_ptr<Kind> remove(const void *handle) {
  auto object = find<Kind>(handle);
  state.objects.erase((Address)handle);
  state.controls.objects--;
  return object;
}

inline Memory &memoryAt(Address address, size_t bytes, const Card *card, char **real) {
  auto found = state.memory.upper_bound(address);
  require(found != state.memory.begin(), ILLEGAL_ADDRESS, "an address that is not allocated or not pinned");
  auto &[start, memory] = *--found;
  require(address - start + bytes <= memory.size, ILLEGAL_ADDRESS, "an address that is freed, out of range or not pinned");
  require(memory.isHost || memory.card == card, ILLEGAL_ADDRESS, "the memory of another card");
  require(!memory.isBarred, ILLEGAL_ADDRESS, "an address that the card was not given access to");
  *real = memory.bytes + (address - start);
  return memory;
}

// Where the host has the bytes of an address that a card uses.
inline char *resolve(Address address, size_t bytes, const Card *card) {
  char *real;
  memoryAt(address, bytes, card, &real);
  return real;
}

inline void want(const Point &point) {
  Stream &stream = *point.stream;
  if (point.position <= stream.wanted) return;
  if (stream.wanted == stream.done) state.busy.push_back(point.stream);
  size_t from = stream.wanted - stream.done;
  stream.wanted = point.position;
  for (size_t n = from; n < stream.wanted - stream.done; n++)
    if (stream.pending[n].after.stream) want(stream.pending[n].after);
  state.demand.notify_one();
}

inline bool isReached(const Point &point) { return !point.stream || point.stream->done >= point.position; }
inline Point endOf(const std::shared_ptr<Stream> &stream) { return {stream, stream->queued}; }

inline void await(Lock &lock, const Point &point) {
  if (isReached(point)) return;
  want(point);
  state.progress.wait(lock, [&] { return isReached(point); });
}

inline void submit(Lock &lock, const std::shared_ptr<Stream> &stream, Command command) {
  if (stream->isCapturing) return stream->captured.push_back(std::move(command));
  stream->pending.push_back(std::move(command));
  stream->queued++;
  // A real stream also holds only so many commands.
  if (stream->pending.size() > 1024) await(lock, {stream, stream->queued - 512});
}

inline void serve() {
  threads::start();
  auto canRun = [](auto &stream) {
    const Command &command = stream->pending.front();
    return isReached(command.after) && (!command.isReady || command.isReady());
  };
  for (Lock lock(state.mutex);;) {
    threads::shuffle(state.busy);
    auto next = std::find_if(state.busy.begin(), state.busy.end(), canRun);
    if (next == state.busy.end() || state.controls.held) {
      if (state.busy.empty() || state.controls.held) state.demand.wait(lock);
      else state.demand.wait_for(lock, std::chrono::milliseconds(1));
      continue;
    }
    std::shared_ptr<Stream> stream = *next;
    try {
      if (!stream->card->failure.status) stream->pending.front().run(lock);
    } catch (const Failure &failure) {
      report(stream->card, failure);
    }
    stream->pending.pop_front();
    if (++stream->done == stream->wanted) state.busy.erase(std::find(state.busy.begin(), state.busy.end(), stream));
    state.progress.notify_all();
  }
}
