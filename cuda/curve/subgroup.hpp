// Membership of the subgroups of prime order, after Scott, "A note on group membership tests for
// G1, G2 and GT on BLS pairing-friendly curves". A cheap endomorphism of each curve acts on the
// subgroup, and on no other point, as a short multiple does: z^2 in G1, and |z| in G2, where z is
// the curves' parameter.
#pragma once

#include "curve/point.hpp"

namespace g16 {
namespace subgroup {

constexpr u64 kMinusZ = 0xd201000000010000;

// In Montgomery form, low word first.
template <u64... kWords>
G16_INLINE Fp constant() {
  Fp value{};
  int at = 0;
  ((value.value.merge_word(at++, u32(kWords)), value.value.merge_word(at++, u32(kWords >> 32))),
   ...);
  return value;
}

G16_INLINE Fp cube_root_of_one() {
  return constant<0x30f1361b798a64e8, 0xf3b8ddab7ece5a2a, 0x16a8ca3ac61577f7, 0xc26a2ff874fd029b,
                  0x3636b76660701c6e, 0x051ba4ab241b6160>();
}

G16_INLINE Affine<Fp> endomorphism(const Affine<Fp> &point) {
  return {point.x * cube_root_of_one(), -point.y};
}

// The negative of untwist, Frobenius and twist.
G16_INLINE Affine<Fp2> endomorphism(const Affine<Fp2> &point) {
  // The real part of (1 + u)^((1 - p) / 2), whose other part is its negative.
  const Fp scale = constant<0x3e2f585da55c9ad1, 0x4294213d86c18183, 0x382844c88b623732,
                            0x92ad2afd19103e18, 0x1d794e4fac7cf0b9, 0x0bd592fc7d825ec8>();
  const Fp root = -cube_root_of_one();
  const Fp2 &x = point.x, &y = point.y;
  return {{shared_product(x.c1, root), shared_product(x.c0, root)},
          {shared_product(y.c1 - y.c0, scale), shared_product(y.c0 + y.c1, scale)}};
}

}  // namespace subgroup

// For a point of the curve that is not infinity. 126 doublings in G1, and 63 in G2.
template <class F>
G16_INLINE bool is_in_subgroup(const Affine<F> &point) {
  constexpr int kPowerOfZ = sizeof(F) == sizeof(Fp) ? 2 : 1;
  Xyzz<F> multiple = Xyzz<F>::from(point);
  G16_NO_UNROLL
  for (int power = 0; power < kPowerOfZ; power++) {
    const Xyzz<F> base = multiple;
    G16_NO_UNROLL
    for (int bit = 62; bit >= 0; bit--) {
      multiple = multiple.doubled();
      if (subgroup::kMinusZ >> bit & 1) multiple.add(base);
    }
  }
  const Affine<F> image = subgroup::endomorphism(point);
  return !multiple.is_infinity() && multiple.x == image.x * multiple.zz &&
         multiple.y == image.y * multiple.zzz;
}

}  // namespace g16
