// The narrow seam between the prover and a back end.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "device/arena.hpp"
#include "device/tuning.hpp"
#include "kernels/kernel.hpp"

namespace g16 {

// Keys and values to be sorted, and as much room again. A sort may swap the two.
struct PairBuffers {
  u32 *keys, *values, *spare_keys, *spare_values;

  static PairBuffers take(Arena &arena, size_t count) {
    return {arena.take<u32>(count), arena.take<u32>(count), arena.take<u32>(count),
            arena.take<u32>(count)};
  }
};

// Memory that frees itself.
using Block = std::unique_ptr<u8, std::function<void(u8 *)>>;

// Writes `bytes` bytes from `offset` of some source to `out`. Called on several threads at once.
using Reader = std::function<void(void *out, size_t offset, size_t bytes)>;

// Whoever holds a device's queue. It may throw, or lend the queue to another thread for a while.
class QueueHolder {
 public:
  virtual void before_kernel() = 0;

 protected:
  ~QueueHolder() = default;
};

class Device {
 public:
  virtual ~Device() = default;

  Tuning tuning() const;

  // One of G16_ADDITIONS. While it is open, they are affine.
  int additions() const { return additions_; }
  void set_additions(int chosen) { additions_ = chosen; }

  virtual size_t free_bytes() = 0;

  // Both throw G16_ERROR_MEMORY. Host memory is pinned where that helps and can be had.
  virtual Block allocate(size_t bytes) = 0;
  virtual Block allocate_host(size_t bytes) = 0;

  // Uploads return when they are done. Any thread may upload at any time; they are not ordered with
  // the queue below, so the target must not be in use there.
  virtual void upload(void *target, const void *source, size_t bytes) = 0;
  virtual void upload_from(void *target, size_t bytes, const Reader &read) = 0;

  // The queue. One thread uses it at a time. Work runs in order, perhaps after the call returns.
  void set_holder(QueueHolder *holder_or_null) { holder_ = holder_or_null; }
  void run(const Kernel &kernel, size_t indices);
  void sort(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare);
  virtual void exclusive_sum(u32 *values, u32 count, Arena spare) = 0;
  virtual void fill(void *target, u8 byte, size_t bytes) = 0;

  // These wait for the queue.
  virtual void wait() = 0;
  virtual void download(void *target, const void *source, size_t bytes) = 0;
  virtual double seconds_for(const std::function<void()> &work) = 0;

  template <class T>
  T read(const T *source) {
    T value;
    download(&value, source, sizeof value);
    return value;
  }

  // If PYSUPRASEAL_PROFILE is set, prints each kernel's time since the last report.
  void report_profile();

 protected:
  Device();

  virtual Tuning own_tuning() const = 0;
  virtual void launch(const Kernel &kernel, u32 indices) = 0;
  virtual void sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare) = 0;

 private:
  struct Cost {
    size_t calls;
    double seconds;
  };

  void profile(const char *name, const std::function<void()> &work);

  QueueHolder *holder_ = nullptr;
  std::atomic<int> additions_;
  bool profiling_;
  std::map<std::string, Cost> costs_;
};

}  // namespace g16
