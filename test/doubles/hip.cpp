// The double of libamdhip64.so. Its cards have waves of 64 and of 32, and the double of hiprtc does not know the third.
#include <hip/hip_runtime_api.h>

#include "sharing.h"
#include "textures.h"

using Status = hipError_t;
Card cards[CARDS] = {{"gfx90a", 64, 1}, {"gfx1100", 32, 1}, {"gfx1999", 32, 1}};

// A texture must be smaller than the extents that are reported.
const TextureLimits TEXTURES = {16383, 16383, 0x7fffffff, 256};

static int attributeOf(const Card &card, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeWarpSize: return card.wave;
    case hipDeviceAttributeMaxThreadsPerBlock: return threads::MAX_THREADS;
    case hipDeviceAttributeMaxGridDimX: return 0x7fffffff;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return 64 << 10;
    case hipDeviceAttributeMultiprocessorCount: return MULTIPROCESSORS;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return THREADS_PER_MULTIPROCESSOR;
    case hipDeviceAttributeTextureAlignment: return TEXTURE_ALIGNMENT;
    case hipDeviceAttributeTexturePitchAlignment: return TEXTURES.pitchAlignment;
    case hipDeviceAttributeMaxTexture2DWidth: return TEXTURES.width + 1;
    case hipDeviceAttributeMaxTexture2DHeight: return TEXTURES.height + 1;
    case hipDeviceAttributeMaxPitch: return TEXTURES.pitch;
    case hipDeviceAttributeImageSupport: return !state.controls.isPlain;
    default: refuse(INVALID_VALUE, "an attribute that it does not model");
  }
}

// AMD does not say what becomes of a graph's queued launches when it is changed or destroyed.
static void requireIdle(hipGraphExec_t instance) {
  require(current->failure.status || isReached(find<Instance>(instance)->lastLaunch), INVALID_VALUE,
          "a change to a graph that is still queued");
}

hipError_t hipInit(unsigned flags) { return (Status)initialise(flags, "HIP_VISIBLE_DEVICES"); }
hipError_t hipRuntimeGetVersion(int *out) { return *out = state.controls.version ?: HIP_VERSION, hipSuccess; }
hipError_t hipGetLastError() { return (Status)std::exchange(lastError, 0); }
const char *hipGetErrorName(hipError_t status) { return nameOf(status); }
const char *hipGetErrorString(hipError_t status) { return describe(status); }

DEFINE(anywhere, hipGetDeviceCount, (int *out), *out = CARDS, 0)
DEFINE(anywhere, hipDeviceGet, (hipDevice_t *out, int index), *out = &cardAt(index) - cards, 0)
DEFINE(anywhere, hipDeviceGetName, (char *out, int bytes, hipDevice_t), snprintf(out, bytes, "HIP test double"), 0)
DEFINE(anywhere, hipDeviceGetAttribute, (int *out, hipDeviceAttribute_t attribute, int device),
       *out = attributeOf(cardAt(device), attribute), 0)
DEFINE(anywhere, hipDeviceTotalMem, (size_t *out, hipDevice_t), *out = state.controls.capacity, 0)
DEFINE(anywhere, hipGetDeviceProperties, (hipDeviceProp_t *out, int device), *out = {"not gfx000"},
       sprintf(out->gcnArchName, "%s:sramecc+:xnack-", cardAt(device).architecture), 0)
DEFINE(anywhere, hipSetDevice, (int device), current = &cardAt(device), 0)

DEFINE(ordinary, hipMalloc, (void **out, size_t bytes), allocate(out, bytes, false))
DEFINE(ordinary, hipHostMalloc, (void **out, size_t bytes, unsigned flags),
       allocate(out, bytes, true, !(flags & hipHostMallocNonCoherent)))
DEFINE(releases, hipFree, (void *address), deallocate((Address)address, false))
DEFINE(releases, hipHostFree, (void *address), deallocate((Address)address, true))
DEFINE(capturable, hipMemcpyAsync, (void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream),
       require(kind == hipMemcpyDefault, INVALID_VALUE, "a kind of copy that it does not model"),
       copy(lock, (Address)to, (Address)from, bytes, stream))
DEFINE(capturable, hipMemsetD8Async, (hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream),
       fill(lock, (Address)to, value, count, stream))
DEFINE(capturable, hipMemsetD16Async, (hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream),
       fill(lock, (Address)to, value, count, stream))
DEFINE(capturable, hipMemsetD32Async, (hipDeviceptr_t to, int value, size_t count, hipStream_t stream),
       fill(lock, (Address)to, value, count, stream))

DEFINE(ordinary, hipMemGetAddressRange, (hipDeviceptr_t *base, size_t *size, hipDeviceptr_t address),
       rangeOf(base, size, (Address)address))
DEFINE(ordinary, hipPointerGetAttribute, (void *out, hipPointer_attribute attribute, hipDeviceptr_t address),
       ordinalOf(out, attribute == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (Address)address))
DEFINE(ordinary, hipImportExternalMemory, (hipExternalMemory_t *out, const hipExternalMemoryHandleDesc *handle),
       importMemory(out, *handle, hipExternalMemoryHandleTypeOpaqueFd, false))
DEFINE(ordinary, hipExternalMemoryGetMappedBuffer, (void **out, hipExternalMemory_t memory, const hipExternalMemoryBufferDesc *buffer),
       mapMemory(out, memory, *buffer))
DEFINE(releases, hipDestroyExternalMemory, (hipExternalMemory_t memory), destroyMemory(memory))

DEFINE(ordinary, hipTexObjectCreate,
       (hipTextureObject_t *out, const HIP_RESOURCE_DESC *resource, const HIP_TEXTURE_DESC *sampler, const HIP_RESOURCE_VIEW_DESC *view),
       createTexture(out, *resource, *sampler, !view && resource->resType == HIP_RESOURCE_TYPE_PITCH2D, TEXTURES))
DEFINE(releases, hipTexObjectDestroy, (hipTextureObject_t texture), remove<Texture>(texture), 0)

DEFINE(ordinary, hipModuleLoadData, (hipModule_t *out, const void *image), loadModule(out, (const char *)image))
DEFINE(releases, hipModuleUnload, (hipModule_t module), unloadModule(module))
DEFINE(ordinary, hipModuleGetFunction, (hipFunction_t *out, hipModule_t module, const char *name),
       getFunction(out, module, name))
DEFINE(capturable, hipModuleLaunchKernel,
       (hipFunction_t function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
        unsigned sharedBytes, hipStream_t stream, void **table, void **extra),
       launch(lock, function, {x, y, z}, {width, height, depth}, sharedBytes, stream, table, extra, 0xffffffff))

DEFINE(ordinary, hipStreamCreateWithFlags, (hipStream_t *out, unsigned flags), createStream(out, flags == hipStreamNonBlocking))
DEFINE(releases, hipStreamDestroy, (hipStream_t stream), destroyStream(stream))
DEFINE(releases, hipStreamSynchronize, (hipStream_t stream), waitForStream(lock, stream))
DEFINE(ordinary, hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
       holdStream(lock, stream, event, flags))
DEFINE(ordinary, hipLaunchHostFunc, (hipStream_t stream, hipHostFn_t function, void *argument),
       callHost(lock, stream, function, argument))

DEFINE(ordinary, hipEventCreateWithFlags, (hipEvent_t *out, unsigned flags),
       require((flags & ~hipEventDisableTiming) == hipEventReleaseToSystem, INVALID_VALUE,
               "an event that does not release to the system"),
       createEvent(out, !(flags & hipEventDisableTiming)))
DEFINE(releases, hipEventDestroy, (hipEvent_t event), remove<Event>(event), 0)
DEFINE(ordinary, hipEventRecord, (hipEvent_t event, hipStream_t stream), recordEvent(lock, event, stream))
DEFINE(ordinary, hipEventQuery, (hipEvent_t event), queryEvent(event))
DEFINE(ordinary, hipEventSynchronize, (hipEvent_t event), waitForEvent(lock, event))
DEFINE(ordinary, hipEventElapsedTime, (float *out, hipEvent_t from, hipEvent_t to), elapsedTime(out, from, to))

DEFINE(ordinary, hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode), beginCapture(stream))
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *out) {
  capturesOpen--;
  return (Status)call(ordinary, [&](Lock &) { return endCapture(stream, out); });
}
DEFINE(releases, hipGraphDestroy, (hipGraph_t graph), remove<Graph>(graph), 0)
DEFINE(ordinary, hipGraphInstantiateWithFlags, (hipGraphExec_t *out, hipGraph_t graph, unsigned long long flags),
       instantiate(out, graph, flags))
DEFINE(ordinary, hipGraphExecUpdate,
       (hipGraphExec_t instance, hipGraph_t graph, hipGraphNode_t *node, hipGraphExecUpdateResult *result),
       *node = {}, *result = {}, requireIdle(instance), updateInstance(instance, graph))
DEFINE(ordinary, hipGraphLaunch, (hipGraphExec_t instance, hipStream_t stream), launchGraph(lock, instance, stream))
DEFINE(releases, hipGraphExecDestroy, (hipGraphExec_t instance), requireIdle(instance), remove<Instance>(instance), 0)

#ifdef WITH_BLAS
#include "blas.h"
#endif
