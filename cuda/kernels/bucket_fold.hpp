// From a window's buckets B[k] to the sum of (k + 1) B[k], with two additions a bucket.
//
// Adding the upper half of the buckets onto the lower half leaves the same problem at half the
// size, and an upper half whose plain sum has the weight of k's top bit. Those halves are folded in
// the same steps. In the end B[0] is the sum of all buckets, and B[2^b] is the sum of those whose k
// has bit b. Each step is one addition deep, which matters on a GPU, where a thread is slow.
#pragma once

#include "kernels/traits.hpp"

namespace g16 {

// One step. It has (bucket_bits - half_bits) << half_bits indices for each window.
template <class F>
struct FoldBuckets : CurveKernel<F> {
  static constexpr const char *kName =
      sizeof(F) == sizeof(Fp) ? "fold_buckets_g1" : "fold_buckets_g2";
  Xyzz<F> *buckets;
  u32 bucket_bits, half_bits;

  G16_INLINE void operator()(u32 index) const {
    const u32 half = 1u << half_bits, runs = bucket_bits - half_bits;
    const u32 window = (index >> half_bits) / runs, run = (index >> half_bits) % runs;
    Xyzz<F> *low =
        buckets + (window << bucket_bits) + (run == 0 ? 0 : half << run) + (index & (half - 1));
    Xyzz<F> sum = *low;
    sum.add(low[half]);
    *low = sum;
  }
};

// Gathers B[0], B[1], B[2], B[4] and so on: bucket_bits + 1 indices for each window.
template <class F>
struct CollectFolds : LightKernel {
  static constexpr const char *kName = "collect_folds";
  const Xyzz<F> *buckets;
  u32 bucket_bits;
  Xyzz<F> *out;

  G16_INLINE void operator()(u32 index) const {
    const u32 window = index / (bucket_bits + 1), place = index % (bucket_bits + 1);
    out[index] = buckets[(window << bucket_bits) + (1u << place) / 2];
  }
};

}  // namespace g16
