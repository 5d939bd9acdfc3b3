#pragma once

#include "field/portability.hpp"
#include "support/error.hpp"

namespace g16 {

// Hands out pieces of a block of device memory. Pass it by value: what a callee takes is free again
// when it returns.
class Arena {
 public:
  static constexpr size_t kAlignment = 256;

  Arena(void *block, size_t bytes)
      : next_(static_cast<u8 *>(block)), left_(bytes / kAlignment * kAlignment) {}

  // What `take` uses up for this many bytes.
  static constexpr size_t footprint(size_t bytes) { return round_up(bytes, kAlignment); }

  size_t left() const { return left_; }

  template <class T>
  T *take(size_t count) {
    const size_t bytes = footprint(count * sizeof(T));
    if (bytes > left_) {
      throw Error(G16_ERROR_INTERNAL, "the memory plan is ", bytes - left_, " bytes short");
    }
    left_ -= bytes;
    next_ += bytes;
    return reinterpret_cast<T *>(next_ - bytes);
  }

  Arena split_off(size_t bytes) { return {take<u8>(bytes), footprint(bytes)}; }

 private:
  u8 *next_;
  size_t left_;
};

}  // namespace g16
