// The hash behind checksums and digests. It tells a changed file, and is no signature. Prepared
// keys store its results, so it cannot change.
#pragma once

#include "field/fp2.hpp"

namespace g16 {

G16_INLINE u64 stir(u64 state) {
  constexpr u64 kGoldenRatio = 0x9e3779b97f4a7c15;
  state = (state ^ state >> 32) * kGoldenRatio;
  return (state ^ state >> 29) * kGoldenRatio;
}

template <class M>
G16_INLINE u64 absorb(u64 state, const Field<M> &element) {
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kWords; i += 2) {
    state = stir(state ^ (u64(element.value.word(i + 1)) << 32 | element.value.word(i)));
  }
  return state;
}

G16_INLINE u64 absorb(u64 state, const Fp2 &element) {
  return absorb(absorb(state, element.c0), element.c1);
}

}  // namespace g16
