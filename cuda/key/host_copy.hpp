#pragma once

#include <atomic>
#include <mutex>

#include "device/device.hpp"
#include "key/shape.hpp"

namespace g16 {

// Some of what a key may copy to the host, which goes back unless it is kept.
struct Allowance {
  Allowance(std::atomic<size_t> &all, size_t wanted, size_t unit) : left(all) {
    size_t seen = left;
    do {
      bytes = lesser(wanted, seen / unit * unit);
    } while (!left.compare_exchange_weak(seen, seen - bytes));
  }
  ~Allowance() { left += bytes; }

  std::atomic<size_t> &left;
  size_t bytes;
};

// Pinned memory for as many of a circuit's blocks as it holds. Each is written at its first use.
class MatrixCopy {
 public:
  MatrixCopy(Device &device, u64 circuit_id, size_t bytes)
      : circuit_id(circuit_id),
        bytes(bytes),
        memory_(bytes > 0 ? device.allocate_host(bytes) : nullptr) {}

  // Null if there is no room for it. A thread asks for the blocks in their order.
  const u8 *image(Range place, const std::function<void(u8 *)> &write) {
    if (place.end > bytes) return nullptr;
    const std::lock_guard lock(mutex_);
    if (place.end > written_) write(memory_.get() + place.begin), written_ = place.end;
    return memory_.get() + place.begin;
  }

  const u64 circuit_id;
  const size_t bytes;

 private:
  const Block memory_;
  std::mutex mutex_;
  size_t written_ = 0;
};

}  // namespace g16
