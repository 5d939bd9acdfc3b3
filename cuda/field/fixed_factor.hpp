// An element of Fr, prepared so that multiplying by it is cheap.
#pragma once

#include "field/field.hpp"

namespace g16 {

#ifdef G16_PTX_LIMBS

// Shoup's method. With w' = floor(2^256 w / r), the top half of a w' is the quotient of a w by r or
// one less. The remainder then needs only low halves. That is three half products, against two
// whole ones for Montgomery's method. Sums are held as even + 2^32 odd, as in MontgomerySum.
class FixedFactor {
  static constexpr int N = Fr::Plain::kLimbs;

 public:
  G16_INLINE static FixedFactor of(const Fr &element) {
    // The Montgomery form is 2^256 w - w' r, and so is -w' r modulo 2^256.
    constexpr Fr::Plain minus_inverse{{0xffffffff, 0xfffffffe, 0xfffe5bfd, 0x53ba5bff, 0x0004ec06,
                                       0x181b2c17, 0xd7bf2839, 0x3d443ab0}};
    LowSum scaled;
    scaled.add_product(element.value, minus_inverse, 0);
    FixedFactor factor;
    factor.plain_ = element.plain(), factor.scaled_ = scaled.total();
    return factor;
  }

  G16_INLINE Fr times(const Fr &element) const {
    constexpr Fr::Plain minus_modulus{{0xffffffff, 0x00000000, 0x0001a401, 0xac425bfd, 0xf65e27fa,
                                       0xccc627f7, 0xd66282b7, 0x8c1258ac}};
    const Fr::Plain quotient = top_half(element.value, scaled_);
    LowSum remainder;
    remainder.add_product(element.value, plain_, 0);
    remainder.add_product(quotient, minus_modulus, 2);

    // The two low limbs of -r are 2^32 - 1, which needs no multiplier.
    Fr::Plain shifted{}, total = remainder.total();
    G16_UNROLL
    for (int i = 1; i < N; i++) shifted.limb[i] = quotient.limb[i - 1];
    subtract_limbs(total, quotient);
    return Fr::reduced(add_limbs(total, shifted));
  }

 private:
  // A sum of products modulo 2^256.
  class LowSum {
   public:
    // Leaves out b's limbs below `from`.
    G16_INLINE void add_product(const Fr::Plain a, const Fr::Plain b, int from) {
      CarryChain chain;
      G16_UNROLL
      for (int row = from; row < N; row++) {
        G16_UNROLL
        for (int parity = 0; parity < 2; parity++) {
          u32 *pairs = by_parity_[parity];
          const int first = row + (row + parity) % 2;
          G16_UNROLL
          for (int column = first; column < N; column += 2) {
            const int at = column - parity;
            if (column + 1 < N) {
              chain.multiply_add(pairs[at], pairs[at + 1], a.limb[column - row], b.limb[row],
                                 column == first);
            } else {
              chain.multiply_add_low(pairs[at], a.limb[column - row], b.limb[row], column == first);
            }
          }
        }
      }
    }

    G16_INLINE Fr::Plain total() const {
      CarryChain chain;
      Fr::Plain sum{{by_parity_[0][0]}};
      G16_UNROLL
      for (int i = 1; i < N; i++) {
        sum.limb[i] = chain.add(by_parity_[0][i], by_parity_[1][i - 1], i == 1);
      }
      return sum;
    }

   private:
    u32 by_parity_[2][N] = {};
  };

  // The floor of a b / 2^256 less some amount below 2^-29: columns under kLowest are left out. For
  // a below r, which is under 0.46 * 2^256, the remainder stays below 1.5 r.
  G16_INLINE static Fr::Plain top_half(const Fr::Plain a, const Fr::Plain b) {
    constexpr int kLowest = N - 2;
    CarryChain chain;
    u32 by_parity[2][2 * N] = {};
    G16_UNROLL
    for (int row = 0; row < N; row++) {
      G16_UNROLL
      for (int parity = 0; parity < 2; parity++) {
        u32 *pairs = by_parity[parity];
        const int first = greater(row + (row + parity) % 2, kLowest + parity);
        G16_UNROLL
        for (int column = kLowest + parity; column < 2 * N; column += 2) {
          const int at = column - parity;
          if (column < first || column >= row + N) continue;
          chain.multiply_add(pairs[at], pairs[at + 1], a.limb[column - row], b.limb[row],
                             column == first);
          // A chain that ends where the one before it did may carry. One that goes further cannot.
          if (column == row + N - 2 && row > 0) pairs[at + 2] = chain.add(0, 0);
        }
      }
    }
    Fr::Plain top;
    chain.add(by_parity[0][N - 1], by_parity[1][N - 2], true);
    G16_UNROLL
    for (int i = 0; i < N; i++)
      top.limb[i] = chain.add(by_parity[0][N + i], by_parity[1][N + i - 1]);
    return top;
  }

  Fr::Plain plain_, scaled_;
};

#else

// With 64-bit limbs nothing beats Montgomery's product. The size is the GPU's, as plans share it.
class FixedFactor {
 public:
  G16_INLINE static FixedFactor of(const Fr &element) {
    FixedFactor factor{};
    factor.element_ = element;
    return factor;
  }

  G16_INLINE Fr times(const Fr &element) const { return element * element_; }

 private:
  Fr element_, padding_;
};

#endif

}  // namespace g16
