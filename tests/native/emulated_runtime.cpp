#include "emulated_runtime.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

struct CUstream_st {
  int gpu;
  std::deque<std::function<void()>> waiting;
  size_t finished = 0;
};

struct CUevent_st {
  int gpu;
  cudaStream_t stream = nullptr;
  size_t after = 0;  // this many pieces of the stream's work
};

namespace {

// GPU 0 has an H100's memory bandwidth for its arithmetic, and GPU 1 a consumer card's.
constexpr int kGpus = 2;
constexpr int kBusBits[kGpus] = {40, 10};
constexpr int kCapability = 90;
constexpr int kHost = -1;

struct Allocation {
  size_t bytes;
  int gpu;
};

struct Machine {
  std::recursive_mutex mutex;
  std::map<const char *, Allocation> allocations;
  size_t reported_bytes = size_t(8) << 30, real_bytes = size_t(8) << 30;
  size_t taken_bytes = 0;  // of each card, by other programs
  long calls_until_failure = -1;
  long contexts = 0, uploaded_bytes = 0;
  std::atomic<long> streams_and_events{0};
  std::atomic<bool> has_driver{true};
  std::atomic<int> capabilities[kGpus] = {kCapability, kCapability};
};

Machine &machine = *new Machine;
thread_local int current_gpu = 0;

void require(bool condition, const char *rule) {
  if (condition) return;
  std::fprintf(stderr, "emulated GPU: %s\n", rule);
  std::abort();
}

// The cards before this one are hidden. Other values of the variable are meant for real GPUs.
int first_visible_card() {
  const char *setting = std::getenv("CUDA_VISIBLE_DEVICES");
  if (setting && !*setting) return kGpus;
  return setting && std::strcmp(setting, "GPU-02000000-0000-0000-0000-000000000000") == 0;
}

// Any call that needs a context, and may be the one that a test wants to fail.
template <class Body>
cudaError_t call(const Body &body, cudaError_t failure = cudaErrorLaunchFailure) {
  const std::lock_guard lock(machine.mutex);
  machine.contexts |= 1 << current_gpu;
  if (machine.calls_until_failure >= 0 && machine.calls_until_failure-- == 0) return failure;
  return body();
}

size_t used_bytes(int gpu) {
  size_t total = 0;
  for (const auto &[start, allocation] : machine.allocations) {
    total += allocation.gpu == gpu ? allocation.bytes : 0;
  }
  return total;
}

bool lies_in(int gpu, const void *address, size_t bytes) {
  const char *first = static_cast<const char *>(address);
  auto found = machine.allocations.upper_bound(first);
  if (found == machine.allocations.begin()) return false;
  --found;
  return found->second.gpu == gpu && first + bytes <= found->first + found->second.bytes;
}

void protect(int gpu, int access) {
  for (const auto &[start, allocation] : machine.allocations) {
    if (allocation.gpu == gpu) mprotect(const_cast<char *>(start), allocation.bytes, access);
  }
}

cudaError_t run_until(cudaStream_t stream, size_t count) {
  if (!stream || stream->finished >= count) return cudaSuccess;
  protect(stream->gpu, PROT_READ | PROT_WRITE);
  for (; stream->finished < count; stream->finished++) {
    stream->waiting.front()();
    stream->waiting.pop_front();
  }
  protect(stream->gpu, PROT_NONE);
  return cudaSuccess;
}

cudaError_t allocate(void **out, size_t bytes, int gpu) {
  require(bytes > 0, "an allocation is empty");
  *out = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*out == MAP_FAILED) return cudaErrorMemoryAllocation;
  std::memset(*out, 0xa5, bytes);
  mprotect(*out, bytes, PROT_NONE);
  machine.allocations[static_cast<char *>(*out)] = {bytes, gpu};
  return cudaSuccess;
}

size_t forget(void *memory, int gpu) {
  const std::lock_guard lock(machine.mutex);
  const auto allocation = machine.allocations.extract(static_cast<char *>(memory));
  require(allocation && allocation.mapped().gpu == gpu, "freeing what was not allocated there");
  return allocation.mapped().bytes;
}

}  // namespace

bool emulated::is_foreign(cudaStream_t stream) {
  return machine.capabilities[stream->gpu] != kCapability;
}

cudaError_t emulated::enqueue(cudaStream_t stream, std::function<void()> work) {
  return call([&] {
    require(stream && stream->gpu == current_gpu, "a stream is not of the current GPU");
    stream->waiting.push_back(std::move(work));
    static const bool is_blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    return is_blocking ? cudaStreamSynchronize(stream) : cudaSuccess;
  });
}

extern "C" {

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char *cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "an injected fault";
}

cudaError_t cudaDriverGetVersion(int *version) {
  return *version = machine.has_driver ? CUDART_VERSION : 0, cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  if (!machine.has_driver) return cudaErrorInsufficientDriver;
  *count = kGpus - first_visible_card();
  return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int gpu) {
  require(gpu >= 0 && gpu < kGpus, "no such GPU");
  return current_gpu = gpu, cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int gpu) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "Emulated GPU %d", gpu);
  properties->totalGlobalMem = machine.reported_bytes;
  properties->multiProcessorCount = 1;
  const int capability = machine.capabilities[gpu];
  properties->major = capability / 10, properties->minor = capability % 10;
  properties->uuid.bytes[0] = char(1 + first_visible_card() + gpu);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr name, int gpu) {
  const int capability = machine.capabilities[gpu];
  *value = std::map<cudaDeviceAttr, int>{{cudaDevAttrComputeCapabilityMajor, capability / 10},
                                         {cudaDevAttrComputeCapabilityMinor, capability % 10},
                                         {cudaDevAttrMultiProcessorCount, 1},
                                         {cudaDevAttrClockRate, 1980000},
                                         {cudaDevAttrMemoryClockRate, 2619000},
                                         {cudaDevAttrGlobalMemoryBusWidth, kBusBits[gpu]}}
               .at(name);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  return call([&] {
    *total = machine.reported_bytes;
    *free = *total - std::min(*total, machine.taken_bytes + used_bytes(current_gpu));
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void **out, size_t bytes) {
  const auto body = [&] {
    const bool fits = machine.taken_bytes + used_bytes(current_gpu) + bytes <= machine.real_bytes;
    return fits ? allocate(out, bytes, current_gpu) : cudaErrorMemoryAllocation;
  };
  return call(body, cudaErrorMemoryAllocation);
}

cudaError_t cudaHostRegister(void *memory, size_t bytes, unsigned) {
  const auto body = [&] {
    return machine.allocations[static_cast<char *>(memory)] = {bytes, kHost}, cudaSuccess;
  };
  return call(body, cudaErrorMemoryAllocation);
}

cudaError_t cudaHostUnregister(void *memory) { return forget(memory, kHost), cudaSuccess; }
cudaError_t cudaFree(void *memory) {
  return munmap(memory, forget(memory, current_gpu)), cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
  return call([&] {
    attributes->type = lies_in(kHost, address, 1) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  return call([&] {
    return machine.streams_and_events++, *stream = new CUstream_st{current_gpu, {}}, cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return machine.streams_and_events--, delete stream, cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  return run_until(stream, stream->finished + stream->waiting.size());
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  return call([&] {
    return machine.streams_and_events++, *event = new CUevent_st{current_gpu}, cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return machine.streams_and_events--, delete event, cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    require(event->gpu == stream->gpu, "an event is recorded on another GPU");
    event->stream = stream;
    event->after = stream->finished + stream->waiting.size();
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&] { return run_until(event->stream, event->after); });
}

// A millisecond for each piece of work between the events, and one more.
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t began, cudaEvent_t ended) {
  return call([&] {
    require(began->stream && ended->stream->finished >= ended->after, "a timer is read too early");
    return *milliseconds = float(ended->after - began->after + 1), cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  const bool up = kind == cudaMemcpyHostToDevice;
  require(lies_in(current_gpu, up ? target : source, bytes), "a copy leaves GPU memory");
  if (up) machine.uploaded_bytes += bytes;
  return emulated::enqueue(stream, [=] { std::memcpy(target, source, bytes); });
}

cudaError_t cudaMemsetAsync(void *target, int byte, size_t bytes, cudaStream_t stream) {
  const std::lock_guard lock(machine.mutex);
  require(lies_in(current_gpu, target, bytes), "a fill leaves GPU memory");
  return emulated::enqueue(stream, [=] { std::memset(target, byte, bytes); });
}

// What tests set and read. GPU -1 is pinned host memory.

void emulated_set_memory(size_t reported_bytes, size_t real_bytes) {
  const std::lock_guard lock(machine.mutex);
  machine.reported_bytes = reported_bytes, machine.real_bytes = real_bytes;
}

void emulated_set_taken(size_t bytes) {
  const std::lock_guard lock(machine.mutex);
  machine.taken_bytes = bytes;
}

// The library has code for none but the usual, which is 90.
void emulated_set_capability(int gpu, int capability) { machine.capabilities[gpu] = capability; }

// -1 for no failure. Returns what was left of the last count.
long emulated_fail_after(long calls) {
  const std::lock_guard lock(machine.mutex);
  std::swap(calls, machine.calls_until_failure);
  return calls;
}

long emulated_used_bytes(int gpu) {
  const std::lock_guard lock(machine.mutex);
  return used_bytes(gpu);
}

long emulated_uploaded_bytes() {
  const std::lock_guard lock(machine.mutex);
  return machine.uploaded_bytes;
}

// A bit for each GPU that has been used.
long emulated_contexts() {
  const std::lock_guard lock(machine.mutex);
  return machine.contexts;
}

long emulated_streams_and_events() { return machine.streams_and_events; }

void emulated_set_driver(bool is_installed) { machine.has_driver = is_installed; }

// Flips the lowest bit of these bytes wherever a GPU holds them. False if none does.
bool emulated_flip(const char *wanted, size_t bytes) {
  const std::lock_guard lock(machine.mutex);
  bool flipped = false;
  for (const auto &[start, allocation] : machine.allocations) {
    if (allocation.gpu == kHost) continue;
    protect(allocation.gpu, PROT_READ | PROT_WRITE);
    const char *const end = start + allocation.bytes;
    for (const char *at = start; (at = static_cast<char *>(memmem(at, end - at, wanted, bytes)));) {
      *const_cast<char *>(at) ^= 1;
      flipped = true;
    }
    protect(allocation.gpu, PROT_NONE);
  }
  return flipped;
}

}  // extern "C"
