// The form in which an MSM reads its scalars.
#pragma once

#include "field/field.hpp"

namespace g16 {

// The plain integer of least magnitude: 254 bits of magnitude, a clear bit, and the sign.
// Small negative values, which witnesses are full of, then have few non-zero digits.
struct SignedScalar {
  static constexpr u32 kDigitBits = 255;  // what the windows must cover

  Fr::Plain bits;

  G16_INLINE static SignedScalar from_plain(const Fr::Plain &plain) {
    Fr::Plain negated = Fr::Plain::modulus();
    subtract_limbs(negated, plain);
    Fr::Plain difference = negated;
    if (subtract_limbs(difference, plain) == 0) return {plain};
    negated.merge_word(7, 1u << 31);
    return {negated};
  }

  // Booth's digit for the `width` bits from bit `from`, sign included: at most 2^(width - 1) in
  // magnitude. It borrows the bit below, so digits need no carry from each other.
  G16_INLINE i32 digit(u32 from, u32 width) const {
    const u32 below = from == 0 ? 0 : from - 1, word = below / 32;
    const u64 pair = u64(bits.word(lesser(word + 1, 7u))) << 32 | bits.word(word);
    const u32 window = u32(from == 0 ? pair << 1 : pair >> below % 32) & ((2u << width) - 1);
    const i32 value = i32((window + 1) >> 1) - i32(window & (1u << width));
    return bits.word(7) >> 31 ? -value : value;
  }
};

}  // namespace g16
