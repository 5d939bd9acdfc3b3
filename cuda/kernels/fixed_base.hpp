// Many multiples of one point.
#pragma once

#include "curve/encoding.hpp"
#include "kernels/digits.hpp"

namespace g16 {

// One addition for each window of a scalar. Entry k of a window's part of the table is the point
// times (k + 1) 2^start.
template <class F>
struct MultiplyFixedBase : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "fixed_base_g1" : "fixed_base_g2";
  const Affine<F> *table;
  Windows windows;
  const Fr *scalars;
  Xyzz<F> *products;

  G16_INLINE void operator()(u32 index) const {
    const SignedScalar scalar = SignedScalar::from_plain(scalars[index].plain());
    const u32 entry_bits = windows.bucket_bits();
    Xyzz<F> product{};
    G16_NO_UNROLL
    for (u32 window = 0; window < windows.count; window++) {
      const i32 digit = scalar.digit(windows.start(window), windows.width(window));
      if (digit == 0) continue;
      Affine<F> entry = table[(window << entry_bits) + (digit < 0 ? -digit : digit) - 1];
      if (digit < 0) entry.y = -entry.y;
      product.add(entry);
    }
    products[index] = product;
  }
};

// Makes points affine, kRun for each index and inversion. Infinity cannot be encoded.
template <class F>
struct NormalizePoints : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "normalize_g1" : "normalize_g2";
  static constexpr size_t kHostGrain = 4;
  static constexpr u32 kRun = 16;
  const Xyzz<F> *points;
  u32 count;
  bool encoded;  // as a parameter file holds them
  Affine<F> *out;

  G16_INLINE void operator()(u32 index) const {
    const u32 begin = index * kRun, end = lesser(count, begin + kRun);
    // Until a point is made, its x holds the product of the denominators before it.
    F product = F::one();
    G16_NO_UNROLL
    for (u32 at = begin; at < end; at++) {
      out[at].x = product;
      if (!points[at].is_infinity()) product = product * points[at].zzz;
    }
    F inverse = product.inverse();
    G16_NO_UNROLL
    for (u32 at = end; at-- > begin;) {
      if (points[at].is_infinity()) {
        out[at] = {};
        continue;
      }
      Affine<F> point = points[at].affine_given(inverse * out[at].x);
      inverse = inverse * points[at].zzz;
      if (encoded) encode_in_place(point);
      out[at] = point;
    }
  }
};

}  // namespace g16
