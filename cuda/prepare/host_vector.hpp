#pragma once

#include "device/host_memory.hpp"
#include "support/thread_pool.hpp"

namespace g16 {

// On all processors.
template <class Work>
void for_each_index(size_t count, const Work &work) {
  constexpr size_t kRun = 4096;
  parallel_for(divide_up(count, kRun), [&](size_t run) {
    for (size_t index = run * kRun; index < lesser(count, (run + 1) * kRun); index++) work(index);
  });
}

// Points or scalars in host memory, which begin as zeros.
template <class T>
class HostVector {
 public:
  explicit HostVector(size_t size) : memory_(allocate_pageable(size * sizeof(T))), size_(size) {
    for_each_index(size, [&](size_t index) { data()[index] = {}; });
  }

  size_t size() const { return size_; }
  T *data() const { return reinterpret_cast<T *>(memory_.get()); }
  T &operator[](size_t index) const { return data()[index]; }

  // For a size that is a power of two. Each index trades places with its partner.
  void reverse_bits_of_indices() {
    const u32 bits = floor_log2(u32(size_));
    swap_with([=](size_t index) { return reverse_bits(u32(index), bits); });
  }
  void negate_indices() {
    swap_with([&](size_t index) { return -index & (size_ - 1); });
  }

 private:
  template <class Partner>
  void swap_with(const Partner &partner_of) {
    for_each_index(size_, [&](size_t index) {
      if (const size_t other = partner_of(index); index < other)
        std::swap(data()[index], data()[other]);
    });
  }

  Block memory_;
  size_t size_;
};

using Points = HostVector<Affine<Fp>>;
using Scalars = HostVector<Fr>;

}  // namespace g16
