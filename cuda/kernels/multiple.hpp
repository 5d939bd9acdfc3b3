// One point of G1's subgroup times one public scalar, for work that has billions of them to do.
//
// The scalar is cut into two halves, k = low + z^2 high, since z^2 times a point costs one product
// (Gallant, Lambert and Vanstone, CRYPTO 2001). Both halves then share their doublings.
#pragma once

#include "curve/subgroup.hpp"
#include "kernels/signed_scalar.hpp"

namespace g16 {

// The point (x / z^2, y / z^3), whose doubling is cheaper than that of Xyzz. Infinity has z = 0.
struct Jacobian {
  Fp x, y, z;

  G16_INLINE bool is_infinity() const { return z.is_zero(); }

  G16_INLINE Xyzz<Fp> xyzz() const {
    const Fp zz = shared_product(z, z);
    return {x, y, zz, shared_product(zz, z)};
  }

  // 4M + 3S
  G16_OUTLINE void double_in_place() {
    const Fp twice_yy = y.squared().doubled(), s = (x * twice_yy).doubled();
    const Fp m = tangent_numerator(x);
    z = (y * z).doubled();
    x = m.squared() - s.doubled();
    y = Fp::cross(m, s - x, twice_yy, twice_yy.doubled());
  }

  // 8M + 3S. Right for equal, opposite and infinite points.
  G16_OUTLINE void add(const Affine<Fp> &other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = {other.x, other.y, Fp::one()};
      return;
    }
    const Fp zz = z.squared(), run = other.x * zz - x, rise = other.y * (zz * z) - y;
    if (run.is_zero() && rise.is_zero()) return double_in_place();
    const Fp run_squared = run.squared(), run_cubed = run * run_squared, scaled_x = x * run_squared;
    z = z * run;
    x = rise.squared() - run_cubed - scaled_x.doubled();
    y = Fp::cross(rise, scaled_x - x, y, run_cubed);
  }
};

namespace multiple {

constexpr u32 kHalfBits = 128, kWindowBits = 4, kTableSize = 1 << (kWindowBits - 1);

// Long division by z^2. Both halves keep the scalar's sign.
G16_INLINE void split(const SignedScalar &scalar, SignedScalar (&halves)[2]) {
  constexpr u64 kDivisorHigh = 0xac45a4010001a402, kDivisorLow = 0x0000000100000000;
  u64 high = 0, low = 0;
  halves[0] = halves[1] = {};
  G16_NO_UNROLL
  for (u32 bit = SignedScalar::kDigitBits; bit-- > 0;) {
    const bool overflows = high >> 63;
    high = high << 1 | low >> 63;
    low = low << 1 | (scalar.bits.word(bit / 32) >> bit % 32 & 1);
    if (!overflows && (high == kDivisorHigh ? low < kDivisorLow : high < kDivisorHigh)) continue;
    high -= kDivisorHigh + (low < kDivisorLow);
    low -= kDivisorLow;
    halves[1].bits.merge_word(bit / 32, 1u << bit % 32);
  }
  G16_UNROLL
  for (int word = 0; word < 4; word++) {
    halves[0].bits.merge_word(word, u32((word < 2 ? low : high) >> word % 2 * 32));
  }
  for (SignedScalar &half : halves) half.bits.merge_word(7, scalar.bits.word(7) & 1u << 31);
}

// The point times 1, 2, and so on.
G16_INLINE void tabulate(const Affine<Fp> &point, Affine<Fp> (&table)[kTableSize]) {
  Fp zs[kTableSize], products[kTableSize], product = Fp::one();
  Jacobian sum{};
  G16_NO_UNROLL
  for (u32 at = 0; at < kTableSize; at++) {
    sum.add(point);
    table[at] = {sum.x, sum.y}, zs[at] = sum.z, products[at] = product;
    product = shared_product(product, sum.z);
  }
  Fp inverse = product.inverse();
  G16_NO_UNROLL
  for (u32 at = kTableSize; at-- > 0;) {
    const Fp of_z = shared_product(inverse, products[at]), of_zz = shared_product(of_z, of_z);
    inverse = shared_product(inverse, zs[at]);
    table[at] = {shared_product(table[at].x, of_zz),
                 shared_product(table[at].y, shared_product(of_zz, of_z))};
  }
}

}  // namespace multiple

G16_OUTLINE Jacobian multiple_of(const Affine<Fp> &point, const Fr &scalar) {
  using namespace multiple;
  Jacobian product{};
  if (point.is_infinity() || scalar.is_zero()) return product;
  if (scalar == Fr::one()) return {point.x, point.y, Fp::one()};
  if (scalar == -Fr::one()) return {point.x, -point.y, Fp::one()};

  SignedScalar halves[2];
  split(SignedScalar::from_plain(scalar.plain()), halves);
  Affine<Fp> table[kTableSize];
  tabulate(point, table);
  G16_NO_UNROLL
  for (i32 start = kHalfBits; start >= 0; start -= kWindowBits) {
    G16_NO_UNROLL
    for (u32 step = 0; step < kWindowBits && !product.is_infinity(); step++) {
      product.double_in_place();
    }
    G16_NO_UNROLL
    for (u32 half = 0; half < 2; half++) {
      const i32 digit = halves[half].digit(start, kWindowBits);
      if (digit == 0) continue;
      Affine<Fp> addend = table[(digit < 0 ? -digit : digit) - 1];
      if (half == 1) addend = subgroup::endomorphism(addend);
      if (digit < 0) addend.y = -addend.y;
      product.add(addend);
    }
  }
  return product;
}

}  // namespace g16
