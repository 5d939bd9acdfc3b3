// The PTX instructions that pass a carry flag from one to the next.
// On the host each has a twin with the flag in a variable, so that tests run the device's formulas.
#pragma once

#include "field/portability.hpp"

namespace g16 {

#ifdef __CUDA_ARCH__

// `first` starts a chain: it ignores the flag. It must be known at compile time after unrolling.
class CarryChain {
 public:
  __device__ __forceinline__ u32 add(u32 a, u32 b, bool first = false) {
    u32 sum;
    if (first) {
      asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
    } else {
      asm volatile("addc.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
    }
    return sum;
  }

  __device__ __forceinline__ u32 subtract(u32 a, u32 b, bool first = false) {
    u32 difference;
    if (first) {
      asm volatile("sub.cc.u32 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(b));
    } else {
      asm volatile("subc.cc.u32 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(b));
    }
    return difference;
  }

  // (high, low) += a * b. The assembler makes the pair one wide multiply-add.
  __device__ __forceinline__ void multiply_add(u32 &low, u32 &high, u32 a, u32 b,
                                               bool first = false) {
    if (first) {
      asm volatile("mad.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    } else {
      asm volatile("madc.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    }
    asm volatile("madc.hi.cc.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(a), "r"(b));
  }

  // low += a * b modulo 2^32, which ends a chain.
  __device__ __forceinline__ void multiply_add_low(u32 &low, u32 a, u32 b, bool first = false) {
    if (first) {
      low += a * b;
    } else {
      asm volatile("madc.lo.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    }
  }
};

#else

class CarryChain {
 public:
  u32 add(u32 a, u32 b, bool first = false) { return keep_flag(u64(a) + b + (first ? 0 : flag_)); }

  u32 subtract(u32 a, u32 b, bool first = false) {
    return keep_flag(u64(a) - b - (first ? 0 : flag_));
  }

  void multiply_add(u32 &low, u32 &high, u32 a, u32 b, bool first = false) {
    const u64 product = u64(a) * b;
    low = add(low, u32(product), first);
    high = add(high, u32(product >> 32));
  }

  void multiply_add_low(u32 &low, u32 a, u32 b, bool first = false) {
    low = add(low, a * b, first);
  }

 private:
  u32 keep_flag(u64 wide) {
    flag_ = wide >> 32 & 1;
    return u32(wide);
  }

  u32 flag_ = 1;  // as on the device, a chain that was not started gives wrong answers
};

#endif

}  // namespace g16
