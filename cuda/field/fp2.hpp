// Fp2 = Fp[u] / (u^2 + 1), the field of G2's coordinates.
#pragma once

#include "field/field.hpp"

namespace g16 {

// One copy of the multiplier serves all of G2: inlined, a kernel would not fit the instruction
// cache. Arguments are values so that they travel in registers.
#ifdef __CUDA_ARCH__
G16_OUTLINE Fp shared_product(Fp a, Fp b) { return a * b; }
#else
G16_INLINE Fp shared_product(const Fp &a, const Fp &b) { return a * b; }
#endif

struct Fp2 {
  Fp c0, c1;

  G16_INLINE static constexpr Fp2 zero() { return {}; }
  G16_INLINE static constexpr Fp2 one() { return {Fp::one(), Fp::zero()}; }

  G16_INLINE bool is_zero() const { return *this == zero(); }
  G16_INLINE bool operator==(const Fp2 &other) const { return c0 == other.c0 && c1 == other.c1; }
  G16_INLINE Fp2 operator+(const Fp2 &other) const { return {c0 + other.c0, c1 + other.c1}; }
  G16_INLINE Fp2 operator-(const Fp2 &other) const { return {c0 - other.c0, c1 - other.c1}; }
  G16_INLINE Fp2 operator-() const { return {-c0, -c1}; }
  G16_INLINE Fp2 doubled() const { return *this + *this; }

  // Karatsuba: three products.
  G16_INLINE Fp2 operator*(const Fp2 &other) const {
    const Fp mixed = shared_product(c0 + c1, other.c0 + other.c1);
    const Fp real = shared_product(c0, other.c0), imaginary = shared_product(c1, other.c1);
    return {real - imaginary, mixed - real - imaginary};
  }

  G16_INLINE Fp2 times_to_factor(const Fp2 &other) const { return *this * other; }

  // Two products.
  G16_INLINE Fp2 squared() const {
    return {shared_product(c0 + c1, c0 - c1), shared_product(c0, c1).doubled()};
  }

  G16_INLINE Fp2 inverse() const {
    const Fp scale = (shared_product(c0, c0) + shared_product(c1, c1)).inverse();
    return {shared_product(c0, scale), -shared_product(c1, scale)};
  }
};

}  // namespace g16
