// Modular inversion by division steps (Bernstein and Yang, "Fast constant-time gcd computation and
// modular inversion", 2019).
//
// Thirty steps depend only on the low thirty bits of f and g, so they are run on single words and
// then applied to the long numbers as one 2 by 2 matrix. Every thread of a warp takes the same path
// through a batch. It stops when g is zero, so it is not constant-time.
#pragma once

#include "field/moduli.hpp"

namespace g16 {

template <class M>
class ModularInverse {
  static constexpr int kStep = 30;
  static constexpr i32 kMask = (1 << kStep) - 1;
  static constexpr int kDigits = M::kBits / kStep + 1;
  static constexpr int kWords = Integer<M>::kWords;

  // Base 2^30. The top digit carries the sign; the others are not negative.
  struct Signed {
    i32 digit[kDigits];
  };

  // Takes (f, g) to 2^30 times their values after the steps. |u| + |v| and |q| + |r| are <= 2^30.
  struct Matrix {
    i32 u, v, q, r;
  };

 public:
  // 1 / value as plain integers, and 0 for 0.
  G16_INLINE static Integer<M> of(const Integer<M> &value) {
    // d value = f and e value = g throughout. Each batch adds at most half a modulus to |d| and
    // |e|, which the spare bits of the top digit hold.
    Signed f = modulus(), g = to_digits(value), d{}, e{{1}};
    i32 twice_delta = 1;
    G16_NO_UNROLL
    while (!is_zero(g)) {
      const Matrix matrix = run_steps(twice_delta, f.digit[0], g.digit[0]);
      transform<false>(matrix, f, g);
      transform<true>(matrix, d, e);
    }
    if (is_negative(f)) d = add(Signed{}, d, -1);
    G16_NO_UNROLL
    while (!is_negative(d)) d = add(d, modulus(), -1);
    G16_NO_UNROLL
    while (is_negative(d)) d = add(d, modulus(), 1);
    return from_digits(d);
  }

 private:
  G16_INLINE static Matrix run_steps(i32 &twice_delta, u32 f, u32 g) {
    u32 u = 1, v = 0, q = 0, r = 1;
    for (int step = 0; step < kStep; step++) {
      const u32 odd = g & 1, old_g = g, old_q = q, old_r = r;
      const bool swap = odd && twice_delta > 0;
      const u32 sign = swap ? ~0u : odd;
      g += sign * f, q += sign * u, r += sign * v;
      f = swap ? old_g : f, u = swap ? old_q : u, v = swap ? old_r : v;
      twice_delta = (swap ? -twice_delta : twice_delta) + 2;
      g >>= 1, u <<= 1, v <<= 1;
    }
    return {i32(u), i32(v), i32(q), i32(r)};
  }

  // (x, y) = matrix (x, y) / 2^30. If `modular`, a multiple of the modulus makes that exact.
  template <bool modular>
  G16_INLINE static void transform(const Matrix &matrix, Signed &x, Signed &y) {
    constexpr Signed prime = modulus();
    i64 x_sum = 0, y_sum = 0;
    i32 x_multiple = 0, y_multiple = 0;
    G16_UNROLL
    for (int i = 0; i < kDigits; i++) {
      add_product(x_sum, matrix.u, x.digit[i]), add_product(x_sum, matrix.v, y.digit[i]);
      add_product(y_sum, matrix.q, x.digit[i]), add_product(y_sum, matrix.r, y.digit[i]);
      if (modular) {
        if (i == 0) x_multiple = clearing_multiple(x_sum), y_multiple = clearing_multiple(y_sum);
        add_product(x_sum, x_multiple, prime.digit[i]);
        add_product(y_sum, y_multiple, prime.digit[i]);
      }
      if (i > 0) x.digit[i - 1] = i32(x_sum) & kMask, y.digit[i - 1] = i32(y_sum) & kMask;
      x_sum >>= kStep, y_sum >>= kStep;
    }
    x.digit[kDigits - 1] = i32(x_sum), y.digit[kDigits - 1] = i32(y_sum);
  }

  // Left to itself, the compiler makes an unsigned product and mends its sign.
  G16_INLINE static void add_product(i64 &sum, i32 a, i32 b) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
#else
    sum += i64(a) * b;
#endif
  }

  // In [-2^29, 2^29).
  G16_INLINE static i32 clearing_multiple(i64 low) {
    return i32(u32(low) * u32(M::kMinusInverse) << (32 - kStep)) >> (32 - kStep);
  }

  G16_INLINE static Signed add(Signed a, const Signed &b, i32 sign) {
    i32 carry = 0;
    G16_UNROLL
    for (int i = 0; i < kDigits; i++) {
      carry += a.digit[i] + sign * b.digit[i];
      a.digit[i] = i + 1 < kDigits ? carry & kMask : carry;
      carry >>= kStep;
    }
    return a;
  }

  G16_INLINE static bool is_negative(const Signed &a) { return a.digit[kDigits - 1] < 0; }

  G16_INLINE static bool is_zero(const Signed &a) {
    i32 any = 0;
    G16_UNROLL
    for (int i = 0; i < kDigits; i++) any |= a.digit[i];
    return any == 0;
  }

  G16_INLINE static constexpr Signed modulus() {
    Signed digits{};
    for (int i = 0; i < kDigits; i++) digits.digit[i] = digit_of(Integer<M>::modulus(), i);
    return digits;
  }

  G16_INLINE static constexpr i32 digit_of(const Integer<M> &value, int index) {
    const int word = index * kStep / 32;
    const u64 above = word + 1 < kWords ? value.word((word + 1) % kWords) : 0;
    return i32((above << 32 | value.word(word)) >> index * kStep % 32) & kMask;
  }

  G16_INLINE static Signed to_digits(const Integer<M> &value) {
    Signed digits;
    G16_UNROLL
    for (int i = 0; i < kDigits; i++) digits.digit[i] = digit_of(value, i);
    return digits;
  }

  G16_INLINE static Integer<M> from_digits(const Signed &digits) {
    Integer<M> value{};
    G16_UNROLL
    for (int i = 0; i < kWords; i++) {
      const int low = i * 32 / kStep;  // 32 i mod 30 is at most 22, so two digits cover the word
      const u64 pair = u64(digits.digit[low + 1]) << kStep | u64(digits.digit[low]);
      value.merge_word(i, u32(pair >> i * 32 % kStep));
    }
    return value;
  }
};

}  // namespace g16
