// A kernel is a struct of arguments with a call operator, which either back end runs once for each
// index. Indices are independent of each other. A kernel takes its launch sizes from a base here.
#pragma once

#include "curve/point.hpp"

namespace g16 {

struct LightKernel {
  static constexpr u32 kBlockThreads = 256;
  static constexpr u32 kBlocksPerProcessor = 2;  // at least; this caps the registers
  static constexpr size_t kHostGrain = 4096;     // indices that a host thread takes at once
};

template <class F>
struct CurveKernel {
  static constexpr u32 kBlockThreads = 128;
  static constexpr u32 kBlocksPerProcessor = sizeof(F) == sizeof(Fp) ? 3 : 2;
  static constexpr size_t kHostGrain = 32;
};

template <class F>
struct AffineKernel : CurveKernel<F> {
  static constexpr u32 kBlocksPerProcessor = sizeof(F) == sizeof(Fp) ? 4 : 2;
  static constexpr size_t kHostGrain = 1;
};

// A fault slot holds the least index at which a check failed, or this.
constexpr u64 kNoFault = ~u64(0);

}  // namespace g16
