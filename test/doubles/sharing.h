// Memory from outside. What Vulkan would export is here any file that can be mapped.
#pragma once
#include <sys/stat.h>

#include <utility>

#include "calls.h"

struct File : Object {
  char *bytes = nullptr;
  size_t size = 0;

  bool map(int fd, size_t length) {
    struct stat status;
    if (fstat(fd, &status) || (size_t)status.st_size < length) return false;
    void *mapping = mmap(0, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping != MAP_FAILED) bytes = (char *)mapping, size = length;
    return bytes;
  }
  ~File() { munmap(bytes, size); }
};

// CUDA owns the descriptor, and does not say when it closes it. HIP only borrows it, until the memory is mapped.
struct Imported : File {
  int fd;
  ino_t inode;
  bool isOwned, wasMapped = false;

  void requireOpen() const {
    struct stat status;
    require(!fstat(fd, &status) && status.st_ino == inode, INVALID_VALUE, "a descriptor that was closed while the driver had it");
  }
};

// Memory that was destroyed with no mapping, whose descriptor is closed at the next import.
inline std::shared_ptr<Imported> lingering;

template <class Words> void requireZero(const Words &words) {
  for (auto word : words) require(!word, INVALID_VALUE, "a reserved field that is not zero");
}

inline Address takeAddresses(size_t bytes) {
  return std::exchange(state.nextAddress, state.nextAddress + (bytes + 4095) / 4096 * 4096 + 4096);
}

inline Memory &place(Address address, const std::shared_ptr<File> &file, size_t offset, size_t bytes) {
  state.controls.objects++;
  return state.memory[address] = {current, nullptr, file->bytes + offset, 0, bytes, false, false, file};
}

// Asking about a stray address breaks no rule.
template <class Out> int rangeOf(Out *base, size_t *size, Address address) {
  auto found = state.memory.upper_bound(address);
  if (found == state.memory.begin() || address - (--found)->first >= found->second.size) return NOT_FOUND;
  return *base = (Out)found->first, *size = found->second.size, 0;
}

inline int ordinalOf(void *out, bool isAsked, Address address) {
  require(isAsked, INVALID_VALUE, "an attribute of a pointer that it does not model");
  size_t size;
  if (rangeOf(&address, &size, address)) return INVALID_VALUE;
  return *(int *)out = state.memory[address].card - cards, 0;
}

template <class Out, class Handle> int importMemory(Out *out, const Handle &handle, int opaque, bool takesDescriptor) {
  require(handle.type == opaque && handle.size > 0, INVALID_VALUE, "an import that it does not model");
  if (auto old = std::exchange(lingering, nullptr)) old->requireOpen(), close(old->fd);
  auto memory = std::make_shared<Imported>();
  if (!memory->map(handle.handle.fd, handle.size)) return INVALID_VALUE;
  struct stat status;
  fstat(handle.handle.fd, &status);
  memory->fd = handle.handle.fd, memory->inode = status.st_ino, memory->isOwned = takesDescriptor;
  return add(out, memory), 0;
}

template <class Out, class Buffer> int mapMemory(Out *out, void *handle, const Buffer &buffer) {
  auto memory = find<Imported>(handle);
  require(!buffer.flags && buffer.offset + buffer.size <= memory->size, INVALID_VALUE, "a buffer outside its memory");
  memory->requireOpen();
  if (isFull()) return OUT_OF_MEMORY;
  memory->wasMapped = true;
  Address address = takeAddresses(buffer.size);
  place(address, memory, buffer.offset, buffer.size);
  return *out = (Out)address, 0;
}

inline int destroyMemory(void *handle) {
  auto memory = remove<Imported>(handle);
  require(memory.use_count() == 1, INVALID_VALUE, "the end of external memory that still has a buffer");
  if (memory->isOwned && !memory->wasMapped) lingering = memory;
  else if (memory->isOwned) memory->requireOpen(), close(memory->fd);
  return 0;
}
