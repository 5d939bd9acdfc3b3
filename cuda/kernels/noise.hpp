#pragma once

#include "kernels/mixing.hpp"
#include "kernels/traits.hpp"

namespace g16 {

// Words that pass for elements of Fp, or for scalars, where only the time of a sum matters.
struct WriteNoise : LightKernel {
  static constexpr const char *kName = "write_noise";
  u64 *words;

  G16_INLINE void operator()(u32 index) const {
    constexpr u32 kWords = sizeof(Fp) / sizeof(u64), kSpareBits = 4;
    words[index] = stir(stir(index + 1)) >> (index % kWords == kWords - 1 ? kSpareBits : 0);
  }
};

}  // namespace g16
