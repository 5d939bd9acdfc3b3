// Limb arithmetic for the host: 64-bit limbs, with x86's two carry flags where it has them.
#pragma once

#include "field/moduli.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>
#endif

namespace g16 {

using u128 = unsigned __int128;

inline u64 add_with_carry(u64 a, u64 b, u8 &carry) {
#ifdef __x86_64__
  unsigned long long sum;
  carry = _addcarry_u64(carry, a, b, &sum);
#else
  const u128 sum = u128(a) + b + carry;
  carry = u8(sum >> 64);
#endif
  return u64(sum);
}

inline u64 subtract_with_borrow(u64 a, u64 b, u8 &borrow) {
#ifdef __x86_64__
  unsigned long long difference;
  borrow = _subborrow_u64(borrow, a, b, &difference);
#else
  const u128 difference = u128(a) - b - borrow;
  borrow = u8(difference >> 64) & 1;
#endif
  return u64(difference);
}

// Drops the last carry.
template <class M>
inline Integer<M> add_limbs(const Integer<M> &a, const Integer<M> &b) {
  Integer<M> sum;
  u8 carry = 0;
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) {
    sum.limb[i] = add_with_carry(a.limb[i], b.limb[i], carry);
  }
  return sum;
}

// The condition is all ones or zero. A branch on it would be mispredicted half the time.
template <class M>
inline Integer<M> add_limbs_if(Limb condition, const Integer<M> &a, Integer<M> b) {
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) b.limb[i] &= condition;
  return add_limbs(a, b);
}

// a -= b. Returns all ones if that borrowed, else zero.
template <class M>
inline Limb subtract_limbs(Integer<M> &a, const Integer<M> &b) {
  u8 borrow = 0;
  G16_UNROLL
  for (int i = 0; i < Integer<M>::kLimbs; i++) {
    a.limb[i] = subtract_with_borrow(a.limb[i], b.limb[i], borrow);
  }
  return -Limb(borrow);
}

// A row is sum += a * b, where the sum has one limb more than a and does not overflow.
struct PortableRows {
  template <int N>
  static void add(u64 (&sum)[N + 1], const u64 (&a)[N], u64 b) {
    u128 column = 0;
    G16_UNROLL
    for (int i = 0; i < N; i++) {
      column = u128(a[i]) * b + sum[i] + u64(column >> 64);
      sum[i] = u64(column);
    }
    sum[N] += u64(column >> 64);
  }
};

#ifdef __x86_64__
// Older clang has no name for ADX in __builtin_cpu_supports.
inline bool processor_has_adx() {
  unsigned features, unused;
  return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) && (features & bit_ADX) &&
         (features & bit_BMI2);
}

inline const bool kHasAdx = processor_has_adx();

// The low halves of the products ride the overflow flag, and the high halves the carry flag.
// clang-format off
#define G16_ADX_START "xor %k[low], %k[low]\n\t"
#define G16_ADX_LIMB(i, next)               \
  "mulx 8*" #i "(%[a]), %[low], %[high]\n\t" \
  "adox %[low], %[s" #i "]\n\t"              \
  "adcx %[high], %[s" #next "]\n\t"
#define G16_ADX_END(top) "mov $0, %k[low]\n\tadox %[low], %[s" #top "]"
#define G16_ADX_SUM(i) [s##i] "+&r"(sum[i])

struct AdxRows {
  __attribute__((always_inline)) static void add(u64 (&sum)[5], const u64 (&a)[4], u64 b) {
    u64 low, high;
    asm(G16_ADX_START G16_ADX_LIMB(0, 1) G16_ADX_LIMB(1, 2) G16_ADX_LIMB(2, 3) G16_ADX_LIMB(3, 4)
        G16_ADX_END(4)
        : G16_ADX_SUM(0), G16_ADX_SUM(1), G16_ADX_SUM(2), G16_ADX_SUM(3), G16_ADX_SUM(4),
          [low] "=&r"(low), [high] "=&r"(high)
        : [a] "r"(a), "m"(a), "d"(b)
        : "cc");
  }

  __attribute__((always_inline)) static void add(u64 (&sum)[7], const u64 (&a)[6], u64 b) {
    u64 low, high;
    asm(G16_ADX_START G16_ADX_LIMB(0, 1) G16_ADX_LIMB(1, 2) G16_ADX_LIMB(2, 3) G16_ADX_LIMB(3, 4)
        G16_ADX_LIMB(4, 5) G16_ADX_LIMB(5, 6) G16_ADX_END(6)
        : G16_ADX_SUM(0), G16_ADX_SUM(1), G16_ADX_SUM(2), G16_ADX_SUM(3), G16_ADX_SUM(4),
          G16_ADX_SUM(5), G16_ADX_SUM(6), [low] "=&r"(low), [high] "=&r"(high)
        : [a] "r"(a), "m"(a), "d"(b)
        : "cc");
  }
};
// clang-format on
#endif

template <class Rows, class M>
inline Integer<M> montgomery_product_by(const Integer<M> &a, const Integer<M> &b) {
  constexpr int N = Integer<M>::kLimbs;
  static constexpr Integer<M> modulus = Integer<M>::modulus();
  u64 sum[N + 1] = {};
  G16_UNROLL
  for (int i = 0; i < N; i++) {
    Rows::add(sum, a.limb, b.limb[i]);
    Rows::add(sum, modulus.limb, sum[0] * M::kMinusInverse);
    G16_UNROLL
    for (int j = 0; j < N; j++) sum[j] = sum[j + 1];
    sum[N] = 0;
  }
  Integer<M> product;
  G16_UNROLL
  for (int i = 0; i < N; i++) product.limb[i] = sum[i];
  return product;
}

// a b / R, below twice the modulus, for a below the modulus.
template <class M>
inline Integer<M> montgomery_product(const Integer<M> &a, const Integer<M> &b) {
#ifdef __x86_64__
  if (kHasAdx) return montgomery_product_by<AdxRows>(a, b);
#endif
  return montgomery_product_by<PortableRows>(a, b);
}

template <class M>
inline Integer<M> montgomery_square(const Integer<M> &a) {
  return montgomery_product(a, a);
}

}  // namespace g16
