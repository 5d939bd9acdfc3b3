// The GPU back end: one stream for the queue, and one for uploads.
#include "device/backend.hpp"

#include <unistd.h>

#include <atomic>
#include <cstring>
#include <optional>

#include "device/host_memory.hpp"
#include "gpu/capability.hpp"
#include "gpu/launch.hpp"
#include "gpu/tuning.hpp"
#include "gpu/uploader.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace gpu {
namespace {

constexpr double kSpinSeconds = 2e-3;
constexpr const char *kCpuAdvice =
    " To prove slowly without one, choose the device cpu, or choose none and set "
    "PYSUPRASEAL_BACKEND=cpu.";

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  return properties;
}

Error no_code_for(int index) {
  const cudaDeviceProp gpu = properties_of(index);
  const int capability = 10 * gpu.major + gpu.minor;
  return Error(G16_ERROR_NO_DEVICE, "this build has no code for GPU ", index, " (", gpu.name,
               ", compute capability ", gpu.major, ".", gpu.minor, "); ",
               capability < 75 ? "the least that is supported is 7.5"
                               : "build it with CUDA_ARCHS=" + std::to_string(capability));
}

// A runtime works on every driver of its major version, and on later ones.
Error old_driver(int version) {
  const char *advice =
      version / 1000 == 12 && CUDART_VERSION / 1000 > 12
          ? "Use the CUDA 12 build (the +cu12 wheel, or a build with nvcc 12), or update the "
            "driver to 580 or later."
          : "Update the driver: the CUDA 12 build (+cu12) needs 525 or later, and the CUDA 13 "
            "build (+cu13) 580 or later.";
  return Error(G16_ERROR_NO_DEVICE, "no usable GPU: the driver serves CUDA ", version / 1000, ".",
               version % 1000 / 10, ", and this is the CUDA ", CUDART_VERSION / 1000, " build. ",
               advice);
}

// Memory may be dropped on a caller's thread, whose current GPU is not ours to change.
Block own(void *memory, int index, cudaError_t (*release)(void *)) {
  return Block(static_cast<u8 *>(memory), [=](u8 *block) {
    const auto on_its_gpu = [=] { cudaSetDevice(index), release(block); };
    try {
      std::thread(on_its_gpu).join();
    } catch (const std::exception &) {
      on_its_gpu();
    }
  });
}

// Only the library's own threads call this class, so it may make its GPU current.
class GpuDevice final : public Device {
 public:
  explicit GpuDevice(int index) : index_(index), tuning_(tuning_for(index)) {}

  Tuning own_tuning() const override { return tuning_; }

  size_t free_bytes() override {
    enter();
    size_t free, total;
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    return free;
  }

  Block allocate(size_t bytes) override {
    enter();
    void *memory;
    check(cudaMalloc(&memory, bytes), "allocating GPU memory");
    return own(memory, index_, cudaFree);
  }

  Block allocate_host(size_t bytes) override {
    // Faulting the pages in on many threads and then pinning them is eight times as fast as
    // cudaHostAlloc, and holds up other CUDA calls for that much less.
    constexpr size_t kPage = 4096, kPart = 2 << 20;
    select();
    Block memory = allocate_pageable(bytes = round_up(bytes, kPage), kPage);
    parallel_for(divide_up(bytes, kPart), [&](size_t part) {
      for (size_t at = part * kPart; at < lesser(bytes, (part + 1) * kPart); at += kPage) {
        memory.get()[at] = 0;
      }
    });
    if (cudaHostRegister(memory.get(), bytes, cudaHostRegisterPortable) != cudaSuccess) {
      cudaGetLastError();
      return memory;
    }
    return own(memory.release(), index_, [](void *pinned) {
      const cudaError_t status = cudaHostUnregister(pinned);
      std::free(pinned);
      return status;
    });
  }

  void upload(void *target, const void *source, size_t bytes) override {
    enter().uploader.upload(target, source, bytes);
  }

  void upload_from(void *target, size_t bytes, const Reader &read) override {
    enter().uploader.upload_from(target, bytes, read);
  }

  void exclusive_sum(u32 *values, u32 count, Arena spare) override {
    check_launch(gpu::exclusive_sum(values, count, spare, queue()));
  }

  void fill(void *target, u8 byte, size_t bytes) override {
    check(cudaMemsetAsync(target, byte, bytes, queue()), "filling memory");
  }

  void wait() override {
    Context &context = enter();
    record_and_wait(context.drained, context.queue);
  }

  void download(void *target, const void *source, size_t bytes) override {
    wait();  // a copy to pageable memory would spin until then
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, queue()), "downloading");
    wait();
  }

  double seconds_for(const std::function<void()> &work) override {
    const Stream &stream = enter().queue;
    const Event began = make_event(cudaEventDefault), ended = make_event(cudaEventDefault);
    record(began, stream);
    work();
    record_and_wait(ended, stream);
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, began.get(), ended.get()), "reading a timer");
    return milliseconds / 1e3;
  }

 private:
  struct Context {
    Context(Device &device, int index) : uploader(device, index) {}

    Stream queue = make_stream();
    Event drained = make_event();
    Uploader uploader;
  };

  void select() const { check(cudaSetDevice(index_), "selecting the GPU"); }

  // Makes the context at first use, so that a GPU that is never chosen gets none.
  Context &enter() {
    select();
    const std::lock_guard lock(context_mutex_);
    if (!context_) context_.emplace(*this, index_);
    return *context_;
  }

  cudaStream_t queue() { return enter().queue.get(); }

  static void record_and_wait(const Event &event, const Stream &stream) {
    try {
      record(event, stream);
      wait_for(event, kSpinSeconds, "running kernels");
    } catch (...) {
      cudaStreamSynchronize(stream.get());  // the memory is about to be reused
      throw;
    }
  }

  void launch(const Kernel &kernel, u32 indices) override {
    check_launch(std::visit(
        [&](const auto &family) { return gpu::launch(family, indices, queue()); }, kernel));
  }

  void sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare) override {
    check_launch(gpu::sort_pairs(pairs, count, key_bits, spare, queue()));
  }

  void check_launch(cudaError_t status) const {
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
      throw no_code_for(index_);
    }
    check(status, "launching a kernel");
  }

  const int index_;
  const Tuning tuning_;
  std::mutex context_mutex_;
  std::optional<Context> context_;
};

class GpuBackend final : public Backend {
 public:
  int device_count() const override {
    // Such a child would get an obscure error from CUDA, or seem to have no GPU.
    static std::atomic<pid_t> started_in{0};
    if (started_in != 0 && started_in != getpid()) {
      throw Error(G16_ERROR_ARGUMENT,
                  "a GPU cannot be used in the child of a fork once the parent has looked for one; "
                  "start a new process instead");
    }
    int count = 0, driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return started_in = getpid(), count;
    cudaGetLastError();
    cudaDriverGetVersion(&driver);
    if (status == cudaSuccess || status == cudaErrorNoDevice) {
      throw Error(G16_ERROR_NO_DEVICE, "no GPU is visible; check CUDA_VISIBLE_DEVICES.",
                  kCpuAdvice);
    }
    if (driver == 0) {
      throw Error(G16_ERROR_NO_DEVICE, "no GPU: no NVIDIA driver was found.", kCpuAdvice);
    }
    if (status == cudaErrorInsufficientDriver) throw old_driver(driver);
    throw Error(G16_ERROR_NO_DEVICE, "no usable GPU: ", cudaGetErrorString(status), ".",
                kCpuAdvice);
  }

  g16_device_info describe(int index) const override {
    const cudaDeviceProp gpu = properties_of(index);
    g16_device_info info{};
    std::memcpy(info.name, gpu.name, sizeof info.name - 1);
    info.memory_bytes = gpu.totalGlobalMem;
    info.processors = gpu.multiProcessorCount;
    info.compute_capability = 10 * gpu.major + gpu.minor;
    std::memcpy(info.uuid, gpu.uuid.bytes, sizeof info.uuid);
    return info;
  }

  std::unique_ptr<Device> open(int index) const override {
    return std::make_unique<GpuDevice>(index);
  }
};

}  // namespace

// Attributes are far quicker to read than properties.
bool is_too_old(int index) {
  const auto read = [&](cudaDeviceAttr name) {
    int value;
    check(cudaDeviceGetAttribute(&value, name, index), "reading the GPU's properties");
    return value;
  };
  return 10 * read(cudaDevAttrComputeCapabilityMajor) + read(cudaDevAttrComputeCapabilityMinor) <
         least_capability();
}

void require_new_enough(int index) {
  if (is_too_old(index)) throw no_code_for(index);
}

}  // namespace gpu

const Backend &gpu_backend() {
  static const gpu::GpuBackend backend;
  return backend;
}

}  // namespace g16
