// Limb arithmetic for the GPU: 32-bit limbs on carry chains.
//
// On an H100 a wide multiply-add holds the scheduler for four cycles and any other instruction for
// one, and the two do not overlap. That is why Karatsuba's method loses here.
#pragma once

#include "field/carry_chain.hpp"
#include "field/moduli.hpp"

namespace g16 {

// Drops the last carry.
template <class M>
G16_INLINE Integer<M> add_limbs(Integer<M> a, const Integer<M> &b) {
  CarryChain chain;
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) a.limb[i] = chain.add(a.limb[i], b.limb[i], i == 0);
  return a;
}

// The assembler makes these predicated additions, which need no mask.
template <class M>
G16_INLINE Integer<M> add_limbs_if(Limb condition, Integer<M> a, const Integer<M> &b) {
  if (condition) a = add_limbs(a, b);
  return a;
}

// a -= b. Returns all ones if that borrowed, else zero.
template <class M>
G16_INLINE Limb subtract_limbs(Integer<M> &a, const Integer<M> &b) {
  CarryChain chain;
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) {
    a.limb[i] = chain.subtract(a.limb[i], b.limb[i], i == 0);
  }
  return chain.subtract(0, 0);
}

// The running sum of a Montgomery product, held as even + 2^32 odd.
//
// The GPU multiplies 32 by 32 bits into an aligned pair of registers. The products of a factor's
// even limbs tile one array of pairs and those of its odd limbs another, so a row is two carry
// chains of wide multiply-adds and nothing else. Dividing by 2^32 swaps the arrays' roles.
// The sum stays below 2^33 times the modulus, whose top bit is clear, so `odd` never overflows.
template <class M>
class MontgomerySum {
  static constexpr int N = Integer<M>::kLimbs;

 public:
  G16_INLINE explicit MontgomerySum(const Integer<M> &start) : even_(start), odd_{} {}

  // sum += a * b. With `shift`, the sum is divided by 2^32 first.
  G16_INLINE void add_row(const Integer<M> &a, u32 b, bool shift) {
    if (shift) start_shift();
    add_products(odd_, a, 1, 0, b, !shift);
    add_products(even_, a, 0, 0, b, true);
    odd_.limb[N - 1] = chain_.add(odd_.limb[N - 1], 0);
  }

  // Adds the multiple of the modulus that clears the low limb.
  G16_INLINE void add_reducing_row(bool shift) {
    constexpr Integer<M> modulus = Integer<M>::modulus();
    constexpr bool sparse = modulus.limb[0] == 1 && modulus.limb[1] == ~0u;
    const u32 low = shift ? odd_.limb[0] + even_.limb[1] : even_.limb[0];
    if constexpr (sparse) {  // Fr's two low limbs need no multiplier
      // A plain negation would be folded into the products, which then are no longer wide ones.
      const u32 factor = chain_.subtract(0, low, true);
      const u32 high = chain_.subtract(factor, 0);
      if (shift) start_shift();
      odd_.limb[0] = chain_.add(odd_.limb[0], low, !shift);
      odd_.limb[1] = chain_.add(odd_.limb[1], high);
      add_products(odd_, modulus, 1, 2, factor, false);
      even_.limb[0] = chain_.add(even_.limb[0], factor, true);
      even_.limb[1] = chain_.add(even_.limb[1], 0);
      add_products(even_, modulus, 0, 2, factor, false);
      odd_.limb[N - 1] = chain_.add(odd_.limb[N - 1], 0);
    } else {
      add_row(modulus, low * u32(M::kMinusInverse), shift);
    }
  }

  // The sum divided by 2^32.
  G16_INLINE Integer<M> shifted() const {
    Integer<M> upper{};
    G16_UNROLL
    for (int i = 0; i + 1 < N; i++) upper.limb[i] = even_.limb[i + 1];
    return add_limbs(odd_, upper);
  }

 private:
  // Leaves a carry for the next chain over `odd_`.
  G16_INLINE void start_shift() {
    const Integer<M> old_even = even_;
    even_ = odd_;
    G16_UNROLL
    for (int i = 0; i < N; i++) odd_.limb[i] = i + 2 < N ? old_even.limb[(i + 2) % N] : 0;
    even_.limb[0] = chain_.add(even_.limb[0], old_even.limb[1], true);
  }

  G16_INLINE void add_products(Integer<M> &pairs, const Integer<M> &a, int parity, int from, u32 b,
                               bool first) {
    G16_UNROLL
    for (int i = from; i < N; i += 2) {
      chain_.multiply_add(pairs.limb[i], pairs.limb[i + 1], a.limb[i + parity], b,
                          first && i == from);
    }
  }

  CarryChain chain_;
  Integer<M> even_, odd_;
};

// a b / R, below twice the modulus, for a below the modulus. 2 N^2 wide multiply-adds.
// The factors are values so that one in memory is fetched by wide loads.
template <class M>
G16_INLINE Integer<M> montgomery_product(const Integer<M> a, const Integer<M> b) {
  MontgomerySum<M> sum(Integer<M>{});
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) {
    sum.add_row(a, b.limb[i], i > 0);
    sum.add_reducing_row(false);
  }
  return sum.shifted();
}

// (a b + c d) / R with one reduction, below twice the modulus, which must have spare bits.
template <class M>
G16_INLINE Integer<M> montgomery_dot(const Integer<M> a, const Integer<M> b, const Integer<M> c,
                                     const Integer<M> d) {
  MontgomerySum<M> sum(Integer<M>{});
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) {
    sum.add_row(a, b.limb[i], i > 0);
    sum.add_row(c, d.limb[i], false);
    sum.add_reducing_row(false);
  }
  return sum.shifted();
}

template <class M>
struct WideInteger {
  u32 limb[2 * Integer<M>::kLimbs];
};

// even + 2^32 odd
template <class M, int kLimbs>
G16_INLINE WideInteger<M> joined(const u32 (&by_parity)[2][kLimbs]) {
  CarryChain chain;
  WideInteger<M> sum{{by_parity[0][0]}};
  G16_UNROLL
  for (int i = 1; i < kLimbs; i++) {
    sum.limb[i] = chain.add(by_parity[0][i], by_parity[1][i - 1], i == 1);
  }
  return sum;
}

template <class M>
G16_INLINE WideInteger<M> wide_product(const Integer<M> a, const Integer<M> b) {
  constexpr int N = Integer<M>::kLimbs;
  CarryChain chain;
  u32 by_parity[2][2 * N] = {};
  G16_UNROLL
  for (int j = 0; j < N; j++) {
    const u64 product = u64(a.limb[j]) * b.limb[0];
    by_parity[j % 2][j - j % 2] = u32(product), by_parity[j % 2][j - j % 2 + 1] = product >> 32;
  }
  G16_UNROLL
  for (int i = 1; i < N; i++) {
    G16_UNROLL
    for (int parity = 0; parity < 2; parity++) {
      u32 *pairs = by_parity[parity];
      const int from = (i + parity) % 2;
      G16_UNROLL
      for (int j = from; j < N; j += 2) {
        const int at = i + j - parity;
        chain.multiply_add(pairs[at], pairs[at + 1], a.limb[j], b.limb[i], j == from);
        // A row that ends with the top limb reaches a new pair, and so has no carry.
        if (j == N - 2) pairs[at + 2] = chain.add(pairs[at + 2], 0);
      }
    }
  }
  return joined<M>(by_parity);
}

// Each product of two different limbs is made once: N (N + 1) / 2 multiply-adds.
template <class M>
G16_INLINE WideInteger<M> wide_square(const Integer<M> &a) {
  constexpr int N = Integer<M>::kLimbs;
  CarryChain chain;
  u32 by_parity[2][2 * N] = {};
  G16_UNROLL
  for (int i = 0; i < N - 1; i++) {
    G16_UNROLL
    for (int parity = 0; parity < 2; parity++) {
      u32 *pairs = by_parity[parity];
      const int from = i + 2 - parity;
      G16_UNROLL
      for (int j = from; j < N; j += 2) {
        const int at = i + j - parity;
        chain.multiply_add(pairs[at], pairs[at + 1], a.limb[i], a.limb[j], j == from);
        // Only carries have reached the limb above a row, so this one stops there.
        if (j + 2 >= N) pairs[at + 2] = chain.add(pairs[at + 2], 0);
      }
    }
  }
  WideInteger<M> square = joined<M>(by_parity);
  u32 *wide = square.limb;
  G16_UNROLL
  for (int i = 2 * N - 1; i > 0; i--) wide[i] = wide[i] << 1 | wide[i - 1] >> 31;
  G16_UNROLL
  for (int i = 0; i < N; i++) {
    chain.multiply_add(wide[2 * i], wide[2 * i + 1], a.limb[i], a.limb[i], i == 0);
  }
  return square;
}

// a a / R, below twice the modulus.
template <class M>
G16_INLINE Integer<M> montgomery_square(const Integer<M> &a) {
  constexpr int N = Integer<M>::kLimbs;
  const WideInteger<M> wide = wide_square(a);
  Integer<M> low, high;
  G16_UNROLL
  for (int i = 0; i < N; i++) low.limb[i] = wide.limb[i], high.limb[i] = wide.limb[N + i];
  MontgomerySum<M> sum(low);
  G16_UNROLL
  for (int i = 0; i < N; i++) sum.add_reducing_row(i > 0);
  return add_limbs(sum.shifted(), high);
}

}  // namespace g16
