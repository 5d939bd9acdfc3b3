// The two primes of BLS12-381, and the constants of Montgomery arithmetic modulo each.
// Constants are functions because device code cannot index a constexpr array at namespace scope.
#pragma once

#include "field/portability.hpp"

namespace g16 {

enum class Constant { kModulus, kOne, kRadixSquared, kRadixCubed };

struct FrModulus {
  static constexpr int kBits = 256;
  static constexpr u64 kMinusInverse = 0xfffffffeffffffff;  // -1 / modulus mod 2^64

  G16_INLINE static constexpr u64 word(Constant constant, int index) {
    constexpr u64 words[4][4] = {
        {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48},
        {0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f},
        {0xc999e990f3f29c6d, 0x2b6cedcb87925c23, 0x05d314967254398f, 0x0748d9d99f59ff11},
        {0xc62c1807439b73af, 0x1b3e0d188cf06990, 0x73d13c71c7b5f418, 0x6e2a5bb9c8db33e9}};
    return words[int(constant)][index];
  }
};

struct FpModulus {
  static constexpr int kBits = 384;
  static constexpr u64 kMinusInverse = 0x89f3fffcfffcfffd;

  G16_INLINE static constexpr u64 word(Constant constant, int index) {
    constexpr u64 words[4][6] = {{0xb9feffffffffaaab, 0x1eabfffeb153ffff, 0x6730d2a0f6b0f624,
                                  0x64774b84f38512bf, 0x4b1ba7b6434bacd7, 0x1a0111ea397fe69a},
                                 {0x760900000002fffd, 0xebf4000bc40c0002, 0x5f48985753c758ba,
                                  0x77ce585370525745, 0x5c071a97a256ec6d, 0x15f65ec3fa80e493},
                                 {0xf4df1f341c341746, 0x0a76e6a609d104f1, 0x8de5476c4c95b6d5,
                                  0x67eb88a9939d83c0, 0x9a793e85b519952d, 0x11988fe592cae3aa},
                                 {0xed48ac6bd94ca1e0, 0x315f831e03a7adf8, 0x9a53352a615e29dd,
                                  0x34c04e5e921e1761, 0x2512d43565724728, 0x0aa6346091755d4d}};
    return words[int(constant)][index];
  }
};

// An unsigned integer as wide as the modulus M, low limb first.
template <class M>
struct alignas(16) Integer {
  static constexpr int kLimbs = M::kBits / kLimbBits;
  static constexpr int kWords = M::kBits / 32;

  Limb limb[kLimbs];

  template <Constant constant>
  G16_INLINE static constexpr Integer of() {
    constexpr Integer value = build(constant);
    return value;
  }

  G16_INLINE static constexpr Integer modulus() { return of<Constant::kModulus>(); }

  // Access by 32-bit words, whatever the limb's width.
  G16_INLINE constexpr u32 word(int index) const {
    return u32(limb[index * 32 / kLimbBits] >> index * 32 % kLimbBits);
  }

  G16_INLINE constexpr void merge_word(int index, u32 bits) {
    limb[index * 32 / kLimbBits] |= Limb(bits) << index * 32 % kLimbBits;
  }

 private:
  G16_INLINE static constexpr Integer build(Constant constant) {
    Integer value{};
    for (int i = 0; i < kLimbs; i++) {
      value.limb[i] = Limb(M::word(constant, i * kLimbBits / 64) >> i * kLimbBits % 64);
    }
    return value;
  }
};

}  // namespace g16
