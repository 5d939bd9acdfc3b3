// Points of G1 (over Fp) and G2 (over Fp2). Costs count products (M) and squarings (S).
#pragma once

#include "field/fp2.hpp"

namespace g16 {

// b in y^2 = x^3 + b: 4 for G1, and 4 + 4u for G2.
G16_INLINE Fp curve_constant(const Fp &) { return Fp::one().doubled().doubled(); }
G16_INLINE Fp2 curve_constant(const Fp2 &) { return {curve_constant(Fp{}), curve_constant(Fp{})}; }

// Infinity is all zeros. Both curves have odd order, so no other point has y = 0.
template <class F>
struct Affine {
  F x, y;

  G16_INLINE bool is_infinity() const { return y.is_zero(); }

  // False for infinity.
  G16_INLINE bool satisfies_curve() const {
    return y.squared() == x.squared() * x + curve_constant(x);
  }
};

template <class F>
G16_INLINE F tangent_numerator(const F &x) {
  const F square = x.squared();
  return square.doubled() + square;
}

// The point (x / zz, y / zzz), where zz^3 = zzz^2. Infinity has zz = 0, as all zeros do.
template <class F>
struct Xyzz {
  F x, y, zz, zzz;

  G16_INLINE static Xyzz from(const Affine<F> &point) {
    if (point.is_infinity()) return {};
    return {point.x, point.y, F::one(), F::one()};
  }

  G16_INLINE bool is_infinity() const { return zz.is_zero(); }

  // 6M + 3S. Infinity stays infinity.
  G16_INLINE Xyzz doubled() const {
    const F u = y.doubled(), v = u.squared(), w = u * v, s = x * v, m = tangent_numerator(x);
    const F new_x = m.squared() - s.doubled();
    return {new_x, m * (s - new_x) - w * y, v * zz, w * zzz};
  }

  // 8M + 2S. Right for equal, opposite and infinite points.
  G16_INLINE void add(const Affine<F> &other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = from(other);
      return;
    }
    finish_addition(other.x * zz - x, other.y * zzz - y);
  }

  // 12M + 2S. Right for equal, opposite and infinite points.
  G16_INLINE void add(const Xyzz &other) {
    if (other.is_infinity()) return;
    if (is_infinity()) {
      *this = other;
      return;
    }
    // Scaled by the other's denominators, this is still the same point.
    x = x * other.zz;
    const F run = other.x * zz - x;
    zz = zz * other.zz;
    y = y * other.zzz;
    const F rise = other.y * zzz - y;
    zzz = zzz * other.zzz;
    finish_addition(run, rise);
  }

  Affine<F> affine() const { return affine_given(zzz.inverse()); }

  G16_INLINE Affine<F> affine_given(const F &zzz_inverse) const {
    return {x * (zz * zzz_inverse).squared(), y * zzz_inverse};
  }

  Xyzz times(const Fr &scalar) const {
    const Fr::Plain bits = scalar.plain();
    Xyzz product{};
    for (int bit = 254; bit >= 0; bit--) {
      product = product.doubled();
      if (bits.word(bit / 32) >> bit % 32 & 1) product.add(*this);
    }
    return product;
  }

 private:
  // Adds the point that lies `run` / zz to the right and `rise` / zzz above.
  G16_INLINE void finish_addition(const F &run, const F &rise) {
    if (run.is_zero()) {
      *this = rise.is_zero() ? doubled() : Xyzz{};
      return;
    }
    const F run_squared = run.squared(), run_cubed = run * run_squared;
    zz = zz * run_squared;
    zzz = zzz * run_cubed;
    const F scaled_x = x * run_squared;
    x = rise.squared() - run_cubed - scaled_x.doubled();
    y = F::cross(rise, scaled_x - x, y, run_cubed);
  }
};

}  // namespace g16
