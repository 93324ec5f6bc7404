// The double of libcuda.so.1. Its second card is newer than any NVRTC.
#include <cuda.h>

#include "sharing.h"
#include "textures.h"

using Status = CUresult;
Card cards[CARDS] = {{"sm_90", 32}, {"sm_990", 32}, {"sm_80", 32}};

const TextureLimits TEXTURES = {131072, 65000, 2097120, 32};

static int attributeOf(const Card &card, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return card.wave;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return threads::MAX_THREADS;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7fffffff;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return MULTIPROCESSORS;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return THREADS_PER_MULTIPROCESSOR;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return atoi(card.architecture + 3) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return atoi(card.architecture + 3) % 10;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return TEXTURE_ALIGNMENT;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return TEXTURES.pitchAlignment;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH: return TEXTURES.width;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT: return TEXTURES.height;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH: return TEXTURES.pitch;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: return 1;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED: return !state.controls.isPlain;
    default: refuse(INVALID_VALUE, "an attribute that it does not model");
  }
}

static int release(Card &card) {
  require(card.holds > 0, INVALID_CONTEXT, "a release of a context that was not retained");
  return card.holds--, 0;
}

CUresult cuInit(unsigned flags) { return (Status)initialise(flags, "CUDA_VISIBLE_DEVICES"); }
CUresult cuDriverGetVersion(int *out) { return *out = state.controls.version ?: CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult status, const char **out) { return *out = nameOf(status), CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult status, const char **out) { return *out = describe(status), CUDA_SUCCESS; }

DEFINE(anywhere, cuDeviceGetCount, (int *out), *out = CARDS, 0)
DEFINE(anywhere, cuDeviceGet, (CUdevice *out, int index), *out = &cardAt(index) - cards, 0)
DEFINE(anywhere, cuDeviceGetName, (char *out, int bytes, CUdevice), snprintf(out, bytes, "CUDA test double"), 0)
DEFINE(anywhere, cuDeviceGetAttribute, (int *out, CUdevice_attribute attribute, CUdevice device),
       *out = attributeOf(cardAt(device), attribute), 0)
DEFINE(anywhere, cuDeviceTotalMem, (size_t *out, CUdevice), *out = state.controls.capacity, 0)
DEFINE(anywhere, cuDevicePrimaryCtxRetain, (CUcontext *out, CUdevice device),
       cardAt(device).holds++, *out = (CUcontext)&cards[device], 0)
DEFINE(anywhere, cuDevicePrimaryCtxRelease, (CUdevice device), release(cardAt(device)))
DEFINE(anywhere, cuCtxSetCurrent, (CUcontext context), current = context ? &cardAt((Card *)context - cards) : nullptr, 0)

DEFINE(ordinary, cuMemAlloc, (CUdeviceptr *out, size_t bytes), allocate(out, bytes, false))
DEFINE(ordinary, cuMemHostAlloc, (void **out, size_t bytes, unsigned flags),
       require(flags == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP), INVALID_VALUE, "unmapped host memory"),
       allocate(out, bytes, true))
DEFINE(releases, cuMemFree, (CUdeviceptr address), deallocate(address, false))
DEFINE(releases, cuMemFreeHost, (void *address), deallocate((Address)address, true))
DEFINE(capturable, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),
       copy(lock, to, from, bytes, stream))
DEFINE(capturable, cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t count, CUstream stream),
       fill(lock, to, value, count, stream))
DEFINE(capturable, cuMemsetD16Async, (CUdeviceptr to, unsigned short value, size_t count, CUstream stream),
       fill(lock, to, value, count, stream))
DEFINE(capturable, cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream stream),
       fill(lock, to, value, count, stream))

DEFINE(ordinary, cuMemGetAddressRange, (CUdeviceptr *base, size_t *size, CUdeviceptr address), rangeOf(base, size, address))
DEFINE(ordinary, cuPointerGetAttribute, (void *out, CUpointer_attribute attribute, CUdeviceptr address),
       ordinalOf(out, attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address))
DEFINE(ordinary, cuImportExternalMemory, (CUexternalMemory *out, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *handle),
       requireZero(handle->reserved), require(!(handle->flags & ~CUDA_EXTERNAL_MEMORY_DEDICATED), INVALID_VALUE, "unknown flags"),
       importMemory(out, *handle, CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, true))
DEFINE(ordinary, cuExternalMemoryGetMappedBuffer,
       (CUdeviceptr *out, CUexternalMemory memory, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer),
       requireZero(buffer->reserved), mapMemory(out, memory, *buffer))
DEFINE(releases, cuDestroyExternalMemory, (CUexternalMemory memory), destroyMemory(memory))

// The descriptor is of a file that starts with the 64-bit value. A wait sets that of a binary semaphore back to zero.
struct Semaphore : File {
  bool isBinary;
};

static int importSemaphore(CUexternalSemaphore *out, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC &handle) {
  auto semaphore = std::make_shared<Semaphore>();
  semaphore->isBinary = handle.type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
  require(semaphore->isBinary || handle.type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, INVALID_VALUE,
          "a type of semaphore that it does not model");
  require(!handle.flags, INVALID_VALUE, "flags of a semaphore");
  require(semaphore->isBinary || !state.controls.isPlain, INVALID_VALUE, "a timeline that the card does not offer");
  requireZero(handle.reserved);
  if (!semaphore->map(handle.handle.fd, 8)) return INVALID_VALUE;
  return close(handle.handle.fd), add(out, semaphore), 0;
}

template <class Parameters>
static int useSemaphore(Lock &lock, const CUexternalSemaphore *handles, const Parameters *parameters, unsigned count,
                        CUstream streamHandle, bool signals) {
  require(count == 1 && !parameters->flags, INVALID_VALUE, "a use of semaphores that it does not model");
  requireZero(parameters->reserved), requireZero(parameters->params.reserved);
  void *handle = *handles;
  auto semaphore = find<Semaphore>(handle);
  auto stream = find<Stream>(streamHandle);
  auto *counter = (volatile Address *)semaphore->bytes;
  Address value = semaphore->isBinary ? 1 : parameters->params.fence.value;
  auto run = [=](Lock &) {
    require(state.objects.count((Address)handle), INVALID_HANDLE, "a semaphore that was destroyed while it was queued");
    if (signals || semaphore->isBinary) *counter = signals ? value : 0;
  };
  submit(lock, stream, {"semaphore", run, {}, [=] { return signals || *counter >= value; }});
  if (signals) want(endOf(stream));
  return 0;
}

DEFINE(ordinary, cuImportExternalSemaphore, (CUexternalSemaphore *out, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC *handle),
       importSemaphore(out, *handle))
DEFINE(ordinary, cuWaitExternalSemaphoresAsync,
       (const CUexternalSemaphore *handles, const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *values, unsigned count, CUstream stream),
       useSemaphore(lock, handles, values, count, stream, false))
DEFINE(ordinary, cuSignalExternalSemaphoresAsync,
       (const CUexternalSemaphore *handles, const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *values, unsigned count, CUstream stream),
       useSemaphore(lock, handles, values, count, stream, true))
DEFINE(releases, cuDestroyExternalSemaphore, (CUexternalSemaphore semaphore), remove<Semaphore>(semaphore), 0)

// Memory to export is a memfd. A reservation's handle in `state.objects` is its address.
const size_t GRANULARITY = 2 << 20;
struct Exportable : File {
  int fd = memfd_create("double", MFD_CLOEXEC);
  ~Exportable() { close(fd); }
};
struct Reservation : Object {};

static void requireHere(const CUmemLocation &location) {
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE && &cardAt(location.id) == current, INVALID_VALUE, "another location");
}

static void requireExportable(const CUmemAllocationProp &properties) {
  requireHere(properties.location);
  require(!state.controls.isPlain, INVALID_VALUE, "an export that the card does not offer");
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED && !properties.win32HandleMetaData &&
              properties.requestedHandleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
          INVALID_VALUE, "properties of memory that it does not model");
}

static int createExportable(CUmemGenericAllocationHandle *out, size_t bytes) {
  require(bytes > 0 && bytes % GRANULARITY == 0, INVALID_VALUE, "a size that is not a multiple of the granularity");
  auto memory = std::make_shared<Exportable>();
  if (bytes > (size_t)state.controls.capacity || ftruncate(memory->fd, bytes) || !memory->map(memory->fd, bytes))
    return OUT_OF_MEMORY;
  return spoil(memory->bytes, bytes), add(out, memory), 0;
}

static int reserve(CUdeviceptr *out, size_t bytes) {
  auto reservation = state.objects[*out = takeAddresses(bytes)] = std::make_shared<Reservation>();
  return reservation->card = current, state.controls.objects++, 0;
}

static int mapExportable(CUdeviceptr address, size_t bytes, CUmemGenericAllocationHandle handle) {
  auto memory = find<Exportable>((void *)handle);
  require(find<Reservation>((void *)address) && bytes == memory->size, INVALID_VALUE, "a mapping of a part");
  return place(address, memory, 0, bytes).isBarred = true, 0;
}

DEFINE(ordinary, cuMemGetAllocationGranularity, (size_t *out, const CUmemAllocationProp *properties, CUmemAllocationGranularity_flags),
       requireExportable(*properties), *out = GRANULARITY, 0)
DEFINE(ordinary, cuMemCreate,
       (CUmemGenericAllocationHandle *out, size_t bytes, const CUmemAllocationProp *properties, unsigned long long),
       requireExportable(*properties), createExportable(out, bytes))
DEFINE(releases, cuMemRelease, (CUmemGenericAllocationHandle memory), remove<Exportable>((void *)memory), 0)
DEFINE(ordinary, cuMemAddressReserve, (CUdeviceptr *out, size_t bytes, size_t, CUdeviceptr, unsigned long long), reserve(out, bytes))
DEFINE(releases, cuMemAddressFree, (CUdeviceptr address, size_t),
       require(!state.memory.count(address), INVALID_VALUE, "a free of addresses that are mapped"),
       remove<Reservation>((void *)address), 0)
DEFINE(ordinary, cuMemMap, (CUdeviceptr address, size_t bytes, size_t, CUmemGenericAllocationHandle memory, unsigned long long),
       mapExportable(address, bytes, memory))
DEFINE(releases, cuMemUnmap, (CUdeviceptr address, size_t), deallocate(address, false))
DEFINE(ordinary, cuMemSetAccess, (CUdeviceptr address, size_t, const CUmemAccessDesc *access, size_t),
       requireHere(access->location), state.memory.at(address).isBarred = access->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 0)
DEFINE(ordinary, cuMemExportToShareableHandle,
       (void *out, CUmemGenericAllocationHandle memory, CUmemAllocationHandleType type, unsigned long long),
       require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE, "a type of handle that was not requested"),
       *(int *)out = dup(find<Exportable>((void *)memory)->fd), 0)

DEFINE(ordinary, cuTexObjectCreate,
       (CUtexObject *out, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampler, const CUDA_RESOURCE_VIEW_DESC *view),
       createTexture(out, *resource, *sampler, !view && resource->resType == CU_RESOURCE_TYPE_PITCH2D, TEXTURES))
DEFINE(releases, cuTexObjectDestroy, (CUtexObject texture), remove<Texture>((void *)texture), 0)

DEFINE(ordinary, cuModuleLoadData, (CUmodule *out, const void *image), loadModule(out, (const char *)image))
DEFINE(releases, cuModuleUnload, (CUmodule module), unloadModule(module))
DEFINE(ordinary, cuModuleGetFunction, (CUfunction *out, CUmodule module, const char *name), getFunction(out, module, name))
DEFINE(capturable, cuLaunchKernel,
       (CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
        unsigned sharedBytes, CUstream stream, void **table, void **extra),
       launch(lock, function, {x, y, z}, {width, height, depth}, sharedBytes, stream, table, extra, -1))

DEFINE(ordinary, cuStreamCreate, (CUstream *out, unsigned flags), createStream(out, flags == CU_STREAM_NON_BLOCKING))
DEFINE(releases, cuStreamDestroy, (CUstream stream), destroyStream(stream))
DEFINE(releases, cuStreamSynchronize, (CUstream stream), waitForStream(lock, stream))
DEFINE(ordinary, cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), holdStream(lock, stream, event, flags))
DEFINE(ordinary, cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *argument),
       callHost(lock, stream, function, argument))

DEFINE(ordinary, cuEventCreate, (CUevent *out, unsigned flags),
       require(!(flags & ~CU_EVENT_DISABLE_TIMING), INVALID_VALUE, "unknown flags of an event"), createEvent(out, !flags))
DEFINE(releases, cuEventDestroy, (CUevent event), remove<Event>(event), 0)
DEFINE(ordinary, cuEventRecord, (CUevent event, CUstream stream), recordEvent(lock, event, stream))
DEFINE(ordinary, cuEventQuery, (CUevent event), queryEvent(event))
DEFINE(ordinary, cuEventSynchronize, (CUevent event), waitForEvent(lock, event))
DEFINE(ordinary, cuEventElapsedTime, (float *out, CUevent from, CUevent to), elapsedTime(out, from, to))

DEFINE(ordinary, cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode), beginCapture(stream))
CUresult cuStreamEndCapture(CUstream stream, CUgraph *out) {
  capturesOpen--;
  return (Status)call(ordinary, [&](Lock &) { return endCapture(stream, out); });
}
DEFINE(releases, cuGraphDestroy, (CUgraph graph), remove<Graph>(graph), 0)
DEFINE(ordinary, cuGraphInstantiateWithFlags, (CUgraphExec *out, CUgraph graph, unsigned long long flags),
       instantiate(out, graph, flags))
DEFINE(ordinary, cuGraphExecUpdate, (CUgraphExec instance, CUgraph graph, CUgraphExecUpdateResultInfo *out),
       *out = {}, updateInstance(instance, graph))
DEFINE(ordinary, cuGraphLaunch, (CUgraphExec instance, CUstream stream), launchGraph(lock, instance, stream))
DEFINE(releases, cuGraphExecDestroy, (CUgraphExec instance), remove<Instance>(instance), 0)

#ifdef WITH_BLAS
#include "blas.h"
#endif
