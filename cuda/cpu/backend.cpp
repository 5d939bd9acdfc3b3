// The CPU back end: its device memory is host memory, and its queue runs each step at once.
#include "device/backend.hpp"

#include <unistd.h>

#include <cstring>
#include <numeric>

#include "cpu/radix_sort.hpp"
#include "cpu/run_kernel.hpp"
#include "device/host_memory.hpp"
#include "support/stopwatch.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    if (additions() == G16_ADDITIONS_OPEN) set_additions(G16_ADDITIONS_AFFINE);
  }

  Tuning own_tuning() const override {
    const u32 threads = u32(host_threads());
    Tuning tuning{};
    tuning.ntt_tile_bits = NttLayers::kHostTileBits;
    tuning.sort_pass_bits = cpu::kMostDigitBits;
    tuning.lanes = 1;
    tuning.affine_threads[0] = tuning.affine_threads[1] = threads;
    tuning.least_batch = 64;
    tuning.most_batch = 1024;
    tuning.tile_entries = 1 << 20;
    tuning.least_scratch = 256 << 10;
    return tuning;
  }

  // Streaming would only move the bases to other host memory, so plan as if everything fits.
  size_t free_bytes() override { return size_t(1) << 60; }

  Block allocate(size_t bytes) override { return allocate_pageable(bytes); }
  Block allocate_host(size_t bytes) override { return allocate_pageable(bytes); }

  void upload(void *target, const void *source, size_t bytes) override {
    upload_from(target, bytes, [&](void *out, size_t offset, size_t size) {
      std::memcpy(out, static_cast<const u8 *>(source) + offset, size);
    });
  }

  void upload_from(void *target, size_t bytes, const Reader &read) override {
    constexpr size_t kPart = 4 << 20;
    parallel_for(divide_up(bytes, kPart), [&](size_t part) {
      const size_t offset = part * kPart;
      read(static_cast<u8 *>(target) + offset, offset, lesser(kPart, bytes - offset));
    });
  }

  void exclusive_sum(u32 *values, u32 count, Arena) override {
    std::exclusive_scan(values, values + count, values, 0u);
  }

  void fill(void *target, u8 byte, size_t bytes) override { std::memset(target, byte, bytes); }
  void wait() override {}

  void download(void *target, const void *source, size_t bytes) override {
    upload(target, source, bytes);
  }

  double seconds_for(const std::function<void()> &work) override {
    const Stopwatch stopwatch;
    work();
    return stopwatch.seconds();
  }

 private:
  void launch(const Kernel &kernel, u32 indices) override { cpu::run_kernel(kernel, indices); }

  void sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena) override {
    cpu::radix_sort(pairs, count, key_bits);
  }
};

class CpuBackend final : public Backend {
 public:
  int device_count() const override { return 1; }

  g16_device_info describe(int) const override {
    g16_device_info info{};
    std::strcpy(info.name, "CPU");
    info.memory_bytes = u64(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    info.processors = u32(host_threads());
    return info;
  }

  std::unique_ptr<Device> open(int) const override { return std::make_unique<CpuDevice>(); }
};

}  // namespace

const Backend &cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace g16
