// What the calls of either vendor do.
#pragma once
#include <dlfcn.h>
#include <unistd.h>

#include "model.h"

// Few, so that a loop over the grid goes round and a reduction spans workgroups.
const int MULTIPROCESSORS = 3, THREADS_PER_MULTIPROCESSOR = 512, CARDS = 3;
extern Card cards[CARDS];

inline Card &cardAt(int device) {
  require(device >= 0 && device < CARDS, INVALID_DEVICE, "a card that does not exist");
  return cards[device];
}

struct Event : Object {
  bool isTimed;
  Point point;
  // Each recording has its own.
  std::shared_ptr<double> milliseconds;
};

struct Module : Object {
  void *library;
  DoubleModule *contents;
  std::vector<void *> functions;
};

struct Function : Object {
  std::shared_ptr<Module> module;
  const DoubleKernel *kernel;
};

struct Graph : Object {
  std::vector<Command> commands;
};

struct Instance : Object {
  std::vector<Command> commands;
  Point lastLaunch;
};

// `capturable` calls may come during a capture. Those that `release` still work on a failed context.
enum Manner { anywhere, ordinary, capturable, releases };

template <class Body> int call(Manner manner, Body body) {
  Lock lock(state.mutex);
  try {
    require(state.isStarted, NOT_INITIALISED, "a call before the driver was initialised");
    if (manner == anywhere) return body(lock);
    require(current && current->holds > 0, INVALID_CONTEXT, "a call with no current context");
    require(manner == capturable || !capturesOpen, CAPTURE_UNSUPPORTED, "a call that has no place in a capture");
    if (current->failure.status && manner != releases) return current->failure.status;
    int status = body(lock);
    return current->failure.status ?: status;
  } catch (const Failure &failure) {
    return report(current, failure);
  }
}

inline int initialise(unsigned flags, const char *visibleDevices) {
  Lock lock(state.mutex);
  if (flags) return INVALID_VALUE;
  if (getenv(visibleDevices) && !*getenv(visibleDevices)) return NO_DEVICE;
  if (!state.isStarted) std::thread(serve).detach();
  state.isStarted = true;
  return 0;
}

// The memory ends at a page that cannot be touched, and a device's has an address that the host cannot use.
template <class Out> int allocate(Out *out, size_t size, bool isHost, bool isCoherent = false) {
  require(size > 0, INVALID_VALUE, "an allocation of no bytes");
  Controls &controls = state.controls;
  if (isHost ? controls.hostUsed + size > (size_t)controls.hostCapacity : current->used + size > (size_t)controls.capacity)
    return OUT_OF_MEMORY;
  const size_t GUARD = 1 << 20, padded = (size + 255) / 256 * 256, pages = (size + 4095) / 4096 * 4096;
  char *mapping = (char *)mmap(0, pages + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping + GUARD, pages, PROT_READ | PROT_WRITE)) return OUT_OF_MEMORY;
  spoil(mapping + GUARD, pages);
  char *bytes = mapping + GUARD + pages - padded;
  Address address = isHost ? (Address)bytes : state.nextAddress;
  state.nextAddress += pages + 4096 + 256;
  state.memory[address] = {current, mapping, bytes, pages + 2 * GUARD, size, isHost, isCoherent};
  isHost ? controls.hostUsed += size : current->used += size;
  controls.objects++;
  *out = (Out)address;
  return 0;
}

// It waits for nothing, so work that is still queued on the memory fails when it runs.
inline int deallocate(Address address, bool isHost) {
  auto found = state.memory.find(address);
  require(found != state.memory.end() && found->second.isHost == isHost, INVALID_VALUE, "a free of what was not allocated");
  Memory memory = found->second;
  state.memory.erase(found);
  state.controls.objects--;
  if (memory.source) return 0;
  isHost ? state.controls.hostUsed -= memory.size : memory.card->used -= memory.size;
  auto *before = (unsigned *)((Address)memory.bytes & ~4095ull);
  bool isIntact = std::all_of(before, (unsigned *)memory.bytes, [](unsigned word) { return word == GARBAGE; });
  munmap(memory.mapping, memory.mapped);
  require(isIntact, ILLEGAL_ADDRESS, "a write just before an allocation");
  return 0;
}

inline int copy(Lock &lock, Address to, Address from, size_t bytes, void *handle) {
  auto stream = find<Stream>(handle);
  Card *card = current;
  char *real;
  bool toHost = memoryAt(to, bytes, card, &real).isHost, fromHost = memoryAt(from, bytes, card, &real).isHost;
  require(to + bytes <= from || from + bytes <= to, INVALID_VALUE, "a copy between ranges that overlap");
  auto run = [=](Lock &) { memcpy(resolve(to, bytes, card), resolve(from, bytes, card), bytes); };
  submit(lock, stream, {"copy" + std::to_string(2 * toHost + fromHost), run});
  // As the vendors do.
  if (toHost && fromHost && !stream->isCapturing) await(lock, endOf(stream));
  return 0;
}

template <class T> int fill(Lock &lock, Address to, T value, size_t count, void *stream) {
  Card *card = current;
  require(to % sizeof(T) == 0, INVALID_VALUE, "a misaligned fill");
  resolve(to, count * sizeof(T), card);
  auto run = [=](Lock &) { std::fill_n((T *)resolve(to, count * sizeof(T), card), count, value); };
  return submit(lock, find<Stream>(stream), {"fill", run}), 0;
}

// CUDA gives code its memory only when a function is asked for.
#ifdef HIP
const bool IS_LAZY = false;
#else
const bool IS_LAZY = true;
#endif
inline bool isFull() { return current->used >= (size_t)state.controls.capacity; }

template <class Out> int loadModule(Out *out, const char *image) {
  if (!IS_LAZY && isFull()) return OUT_OF_MEMORY;
  const char *digits = strchr(image, ' ');
  require(digits, INVALID_IMAGE, "an image that is empty or damaged");
  std::string architecture(image, digits++), bytes, path = std::string(getenv("TMPDIR") ?: "/tmp");
  bool isVirtual = architecture.find("compute_") == 0 && atoi(image + 8) <= atoi(current->architecture + 3);
  require(isVirtual || architecture == current->architecture, NO_BINARY, "an image for another architecture");
  auto valueOf = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  for (; *digits; digits += 2) bytes += valueOf(digits[0]) * 16 + valueOf(digits[1]);

  // The loader would take a name that it has seen for the library that had it.
  path += "/isokernel-double-" + std::to_string(state.nextHandle) + "-XXXXXX";
  int file = mkstemp(path.data());
  bool isWritten = file >= 0 && write(file, bytes.data(), bytes.size()) == (ssize_t)bytes.size();
  close(file);
  auto module = std::make_shared<Module>();
  module->library = isWritten ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
  unlink(path.c_str());
  if (!module->library) refuse(INVALID_IMAGE, std::string("an image that does not load: ") + (dlerror() ?: "no room"));
  module->contents = (DoubleModule *)dlsym(module->library, "double_module");
  return add(out, module), 0;
}

inline int unloadModule(void *handle) {
  auto module = remove<Module>(handle);
  for (void *function : module->functions) remove<Function>(function);
  module->contents = nullptr;
  return dlclose(module->library), 0;
}

template <class Out> int getFunction(Out *out, void *handle, const char *name) {
  if (IS_LAZY && isFull()) return OUT_OF_MEMORY;
  auto function = std::make_shared<Function>();
  function->module = find<Module>(handle);
  for (function->kernel = function->module->contents->kernels; function->kernel->name; function->kernel++) {
    if (strcmp(function->kernel->name, name)) continue;
    add(out, function);
    function->module->functions.push_back(*out);
    return 0;
  }
  return NOT_FOUND;
}

inline int launch(Lock &lock, void *handle, DoubleIndex groups, DoubleIndex size, unsigned sharedBytes, void *stream,
                  void **table, void **extra, Address maxThreads) {
  auto function = find<Function>(handle);
  const DoubleKernel &kernel = *function->kernel;
  require(groups.y * groups.z * size.y * size.z == 1 && !sharedBytes && !extra, INVALID_VALUE, "a launch that it does not model");
  require(groups.x > 0 && groups.x < 1u << 31 && (Address)groups.x * size.x <= maxThreads, INVALID_VALUE, "a grid out of range");
  require(size.x > 0 && size.x <= std::min(kernel.launchBound, threads::MAX_THREADS), INVALID_VALUE, "a workgroup out of range");
  std::vector<Address> values;
  size_t bytes = 0;
  for (const char *letter = kernel.parameters; *letter; letter++, table++) {
    require(*table, INVALID_VALUE, "a launch with too few arguments");
    require((Address)*table % (*letter == 'p' ? 8 : 4) == 0, INVALID_VALUE, "a misaligned argument");
    values.push_back(*letter == 'p' ? *(Address *)*table : *(unsigned *)*table);
    bytes += *letter == 'p' ? 8 : 4;
  }
  require(bytes <= 4096, INVALID_VALUE, "more than 4 KiB of arguments");
  state.controls.launches++;

  auto run = [=, card = current, &kernel](Lock &lock) {
    DoubleModule *module = function->module->contents;
    require(module, LAUNCH_FAILED, "a kernel whose module was unloaded while it was queued");
    std::vector<Address> real = values;
    std::vector<void *> pointers;
    for (size_t n = 0; n < real.size(); n++) {
      if (kernel.parameters[n] == 'p')
        require(!memoryAt(values[n], 0, card, (char **)&real[n]).isCoherent, LAUNCH_FAILED, "a kernel on fine-grained memory");
      pointers.push_back(&real[n]);
    }
    state.dispatches++;
    lock.unlock();
    Failure failure = threads::runGrid(*module, kernel, pointers.data(), groups.x, size.x, card->wave);
    lock.lock();
    if (failure.status) throw failure;
  };
  return submit(lock, find<Stream>(stream), {"kernel", run}), 0;
}

template <class Out> int createStream(Out *out, bool isNonBlocking) {
  require(isNonBlocking, INVALID_VALUE, "a stream that waits for the default one");
  return add(out, std::make_shared<Stream>()), 0;
}

inline int destroyStream(void *handle) { return want(endOf(remove<Stream>(handle))), 0; }
inline int waitForStream(Lock &lock, void *handle) { return await(lock, endOf(find<Stream>(handle))), 0; }

inline int holdStream(Lock &lock, void *stream, void *event, unsigned flags) {
  require(!flags && find<Event>(event)->point.stream, INVALID_VALUE, "a wait for an event that was never recorded");
  return submit(lock, find<Stream>(stream), {"wait", [](Lock &) {}, find<Event>(event)->point}), 0;
}

inline int callHost(Lock &lock, void *handle, void (*function)(void *), void *argument) {
  auto stream = find<Stream>(handle);
  submit(lock, stream, {"host", [=](Lock &) { function(argument); }});
  return want(endOf(stream)), 0;
}

template <class Out> int createEvent(Out *out, bool isTimed) {
  auto event = std::make_shared<Event>();
  event->isTimed = isTimed;
  return add(out, event), 0;
}

inline int recordEvent(Lock &lock, void *handle, void *streamHandle) {
  using Clock = std::chrono::steady_clock;
  auto event = find<Event>(handle);
  auto stream = find<Stream>(streamHandle);
  auto time = event->milliseconds = std::make_shared<double>();
  event->point = {stream, stream->queued + 1};
  auto run = [=](Lock &) { *time = std::chrono::duration<double, std::milli>(Clock::now().time_since_epoch()).count(); };
  return submit(lock, stream, {"event", run}), 0;
}

inline int queryEvent(void *handle) {
  Point point = find<Event>(handle)->point;
  state.controls.queries++;
  return isReached(point) ? 0 : (want(point), NOT_READY);
}

inline int waitForEvent(Lock &lock, void *handle) { return await(lock, Point(find<Event>(handle)->point)), 0; }

inline int elapsedTime(float *out, void *from, void *to) {
  auto start = find<Event>(from), end = find<Event>(to);
  require(start->isTimed && end->isTimed && start->milliseconds && end->milliseconds, INVALID_HANDLE, "an event with no time");
  if (!isReached(start->point) || !isReached(end->point)) return NOT_READY;
  return *out = *end->milliseconds - *start->milliseconds, 0;
}

inline int beginCapture(void *stream) { return find<Stream>(stream)->isCapturing = true, capturesOpen++, 0; }

template <class Out> int endCapture(void *handle, Out *out) {
  auto stream = find<Stream>(handle);
  require(stream->isCapturing, INVALID_VALUE, "the end of a capture that had not begun");
  auto graph = std::make_shared<Graph>();
  graph->commands.swap(stream->captured);
  stream->isCapturing = false;
  return add(out, graph), 0;
}

template <class Out> int instantiate(Out *out, void *graph, unsigned long long flags) {
  require(!flags, INVALID_VALUE, "flags of a graph that it does not model");
  auto instance = std::make_shared<Instance>();
  instance->commands = find<Graph>(graph)->commands;
  state.controls.instantiations++;
  return add(out, instance), 0;
}

inline int updateInstance(void *handle, void *graph) {
  auto &old = find<Instance>(handle)->commands, &fresh = find<Graph>(graph)->commands;
  auto isAlike = [](const Command &a, const Command &b) { return a.kind == b.kind; };
  if (!std::equal(old.begin(), old.end(), fresh.begin(), fresh.end(), isAlike)) return UPDATE_FAILED;
  return old = fresh, state.controls.updates++, 0;
}

inline int launchGraph(Lock &lock, void *handle, void *streamHandle) {
  auto instance = find<Instance>(handle);
  auto stream = find<Stream>(streamHandle);
  for (const Command &command : instance->commands) submit(lock, stream, command);
  return instance->lastLaunch = endOf(stream), 0;
}

// The driver's text for a status is the rule that was last broken with it.
inline const char *describe(int status) {
  static thread_local std::string text;
  Lock lock(state.mutex);
  return (text = status == state.latest.status ? state.latest.what : "no rule was broken").c_str();
}

inline const char *nameOf(int status) {
  static thread_local std::string name;
  return (name = "status " + std::to_string(status)).c_str();
}

extern "C" Controls *double_controls() { return &state.controls; }

// Makes a change to `held` take effect, and forgets every failure if asked to.
extern "C" void double_wake(int forgets) {
  Lock lock(state.mutex);
  if (forgets)
    for (Card &card : cards) card.failure = {};
  state.demand.notify_one();
}

// As if earlier work had failed on the first card.
extern "C" void double_fail(int status) {
  Lock lock(state.mutex);
  cards[0].failure.status = status;
}

// As HIP 7 has it: a failure stays until it is asked for.
inline thread_local int lastError;
inline int noted(int status) { return status && status != NOT_READY ? lastError = status : status; }

// Defines a function that the vendor's header declares, so the compiler checks its signature.
#define DEFINE(manner, name, parameters, ...) \
  Status name parameters { \
    return (Status)noted(call(manner, [&](Lock &lock) -> int { return __VA_ARGS__; })); \
  }
