/**
 * SYCL is a C++ interface, so this gives it C names. It has no device code, and is built once for each oneAPI. Every
 * function gives null, or a message for the caller to free. What a function makes, it leaves in `out`.
 */
export const SHIM_SOURCE = String.raw`
#include <sycl/sycl.hpp>
#include <algorithm>
#include <cstring>
#include <thread>

namespace experimental = sycl::ext::oneapi::experimental;
using Bundle = sycl::kernel_bundle<sycl::bundle_state::executable>;
struct Device {
  sycl::device device;
  sycl::context context;
};

template <typename Body> static char *attempt(Body body) {
  try {
    body();
    return nullptr;
  } catch (const std::exception &error) {
    return strdup(error.what());
  } catch (...) {
    return strdup("an unknown exception");
  }
}

/* SYCL promises atomics and fences only within a workgroup. */
template <typename Scopes> static bool spans(const sycl::device &device) {
  const std::vector<sycl::memory_scope> scopes = device.get_info<Scopes>();
  return std::count(scopes.begin(), scopes.end(), sycl::memory_scope::device);
}

/* GPUs first. A card that has both back ends is listed once, under Level Zero. */
static std::vector<sycl::device> usable() {
  std::vector<sycl::device> level_zero, others, processors;
  for (sycl::device device : sycl::device::get_devices()) {
    if (!device.has(sycl::aspect::usm_device_allocations) || !device.has(sycl::aspect::usm_host_allocations)) continue;
    if (!device.ext_oneapi_can_build(experimental::source_language::spirv)) continue;
    if (!spans<sycl::info::device::atomic_memory_scope_capabilities>(device)) continue;
    if (device.is_cpu()) processors.push_back(device);
    if (device.is_gpu()) (device.get_backend() == sycl::backend::ext_oneapi_level_zero ? level_zero : others).push_back(device);
  }
  std::vector<sycl::device> all = level_zero.empty() ? others : level_zero;
  all.insert(all.end(), processors.begin(), processors.end());
  return all;
}

/* Text from a driver, as a JSON string. */
static std::string quoted(std::string text) {
  for (char &c : text) if (c == '"' || c == '\\' || (unsigned char)c < ' ') c = ' ';
  return '"' + text + '"';
}

static std::string facts(const sycl::device &device) {
  namespace info = sycl::info::device;
  std::string json = "{\"name\":" + quoted(device.get_info<info::name>());
  json += ",\"driver\":" + quoted(device.get_platform().get_info<sycl::info::platform::name>() + " " + device.get_info<info::driver_version>());
  const auto number = [&](const char *key, size_t value) { json += "," + quoted(key) + ":" + std::to_string(value); };
  number("gpu", device.is_gpu());
  number("f64", device.has(sycl::aspect::fp64));
  number("atomic64", device.has(sycl::aspect::atomic64));
  number("fences", spans<info::atomic_fence_scope_capabilities>(device));
  number("hostAtomics", device.has(sycl::aspect::usm_atomic_host_allocations));
  number("clock", device.has(sycl::aspect::queue_profiling));
  number("units", device.get_info<info::max_compute_units>());
  number("groupSize", device.get_info<info::max_work_group_size>());
  number("groupBytes", device.get_info<info::local_mem_size>());
  number("parameterBytes", device.get_info<info::max_parameter_size>());
  number("arrayBytes", device.get_info<info::max_mem_alloc_size>());
  size_t waves = 0;
  for (size_t size : device.get_info<info::sub_group_sizes>()) waves |= size;
  number("waves", waves);
  return json + "}";
}

/* A processor's runtime may run kernels on the thread that waits, so that needs a whole stack, which a caller's is not. */
static char *wait_for(sycl::event event) {
  char *message = nullptr;
  char *const unstarted = attempt([&] { std::thread([&] { message = attempt([&] { event.wait_and_throw(); }); }).join(); });
  return unstarted ? unstarted : message;
}

#define EXPORT(name, parameters, ...) extern "C" char *iso_##name parameters { return attempt([&] { __VA_ARGS__; }); }

EXPORT(count, (size_t *out), *out = usable().size())
/* The context is the one that other libraries get by default, so that each can use the other's pointers. */
EXPORT(open, (size_t index, Device **out), const sycl::device device = usable().at(index); *out = new Device{device, device.get_platform().khr_get_default_context()})
EXPORT(describe, (Device *on, char *out, size_t room), snprintf(out, room, "%s", facts(on->device).c_str()))
EXPORT(close, (Device *on), delete on)

EXPORT(allocate, (Device *on, size_t bytes, bool host, void **out),
  *out = sycl::aligned_alloc(256, bytes, on->device, on->context, host ? sycl::usm::alloc::host : sycl::usm::alloc::device))
EXPORT(free, (Device *on, void *memory), sycl::free(memory, on->context))
EXPORT(reaches, (Device *on, void *memory, size_t *out),
  const sycl::usm::alloc kind = sycl::get_pointer_type(memory, on->context);
  *out = kind == sycl::usm::alloc::host || (kind != sycl::usm::alloc::unknown && sycl::get_pointer_device(memory, on->context) == on->device))
EXPORT(is_host, (Device *on, void *memory, size_t *out), *out = sycl::get_pointer_type(memory, on->context) == sycl::usm::alloc::host)

EXPORT(load, (Device *on, const std::byte *spirv, size_t bytes, Bundle **out),
  auto source = experimental::create_kernel_bundle_from_source(on->context, experimental::source_language::spirv, std::vector<std::byte>(spirv, spirv + bytes));
  *out = new Bundle(experimental::build(source, std::vector<sycl::device>{on->device})))
EXPORT(unload, (Bundle *bundle), delete bundle)
EXPORT(kernel, (Bundle *bundle, const char *name, sycl::kernel **out), *out = new sycl::kernel(bundle->ext_oneapi_get_kernel(name)))
EXPORT(drop_kernel, (sycl::kernel *kernel), delete kernel)

EXPORT(open_queue, (Device *on, sycl::queue **out),
  namespace property = sycl::property::queue;
  const auto rethrow = [](sycl::exception_list errors) { for (const auto &error : errors) std::rethrow_exception(error); };
  /* Without tags, only a queue that times everything can time anything. */
  const bool times = on->device.has(sycl::aspect::queue_profiling) && !on->device.has(sycl::aspect::ext_oneapi_queue_profiling_tag);
  *out = new sycl::queue(on->context, on->device, rethrow,
    times ? sycl::property_list{property::in_order(), property::enable_profiling()} : sycl::property_list{property::in_order()}))
EXPORT(close_queue, (sycl::queue *queue), delete queue)
EXPORT(copy, (sycl::queue *queue, void *to, const void *from, size_t bytes), experimental::memcpy(*queue, to, from, bytes))
EXPORT(copy_now, (sycl::queue *queue, void *to, const void *from, size_t bytes), queue->memcpy(to, from, bytes).wait_and_throw())
EXPORT(fill, (sycl::queue *queue, void *to, size_t bytes, const void *pattern, size_t length),
  const auto repeat = [&](auto value) { memcpy(&value, pattern, length); queue->fill(to, value, bytes / length); };
  length == 1 ? repeat(uint8_t()) : length == 2 ? repeat(uint16_t()) : length == 4 ? repeat(uint32_t()) : repeat(uint64_t()))
EXPORT(launch, (sycl::queue *queue, sycl::kernel *kernel, size_t groups, size_t size, void **buffers, int count, const uint32_t *words, int length),
  experimental::submit(*queue, [&](sycl::handler &handler) {
    for (int n = 0; n < count; n++) handler.set_arg(n, static_cast<void *>(buffers[n]));
    for (int n = 0; n < length; n++) handler.set_arg(count + n, uint32_t(words[n]));
    handler.parallel_for(sycl::nd_range<1>(groups * size, size), *kernel);
  }))

EXPORT(mark, (sycl::queue *queue, bool timed, sycl::event **out),
  *out = new sycl::event(timed ? experimental::submit_profiling_tag(*queue) : queue->ext_oneapi_submit_barrier()))
EXPORT(after, (sycl::queue *queue, sycl::event *event), queue->ext_oneapi_submit_barrier({*event}))
EXPORT(reached, (sycl::event *event, size_t *out),
  *out = event->get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
  if (*out) event->wait_and_throw())
EXPORT(time, (sycl::event *event, uint64_t *out), *out = event->get_profiling_info<sycl::info::event_profiling::command_end>())
EXPORT(drop_mark, (sycl::event *event), delete event)
extern "C" char *iso_wait(sycl::event *event) { return wait_for(*event); }
`;
