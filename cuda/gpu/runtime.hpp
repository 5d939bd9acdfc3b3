// Owners and error checks for the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <thread>

#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace g16::gpu {

inline void check(cudaError_t status, const char *doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch on this thread would report it again
  throw Error(status == cudaErrorMemoryAllocation ? G16_ERROR_MEMORY : G16_ERROR_DEVICE,
              "CUDA failed while ", doing, ": ", cudaGetErrorString(status));
}

using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

inline Stream make_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return {event, cudaEventDestroy};
}

inline void record(const Event &event, const Stream &stream) {
  check(cudaEventRecord(event.get(), stream.get()), "recording an event");
}

// The runtime's own waits spin, which takes a core from the caller's synthesis. This spins only
// for as long as a short kernel takes.
inline void wait_for(const Event &event, double spin_seconds, const char *doing) {
  const Stopwatch waited;
  cudaError_t status;
  while ((status = cudaEventQuery(event.get())) == cudaErrorNotReady) {
    cudaGetLastError();  // not being ready is no error for the next launch to report
    if (waited.seconds() > spin_seconds) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  check(status, doing);
}

}  // namespace g16::gpu
