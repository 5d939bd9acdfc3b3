// The 0/1 split: zeros are dropped, ones need only a sum of bases, and the rest go to an MSM.
#pragma once

#include "kernels/signed_scalar.hpp"
#include "kernels/traits.hpp"

namespace g16 {

constexpr u8 kIsOne = 1, kIsOther = 2;

// Checks each value and writes its kind. One that is neither 0 nor 1 becomes a SignedScalar.
struct ClassifyValues : LightKernel {
  static constexpr const char *kName = "classify_values";
  Fr *values;
  u32 count;  // indices past it are zeros
  u8 *kinds;
  u64 *fault;

  G16_INLINE void operator()(u32 index) const {
    u8 kind = 0;
    if (index < count) {
      const Fr value = values[index];
      if (value == Fr::one()) {
        kind = kIsOne;
      } else if (!value.is_reduced()) {
        atomic_min(fault, index);
      } else if (!value.is_zero()) {
        kind = kIsOther;
        values[index].value = SignedScalar::from_plain(value.plain()).bits;
      }
    }
    kinds[index] = kind;
  }
};

// The kinds of 64 values.
struct alignas(16) KindMasks {
  u64 ones, others;
};

struct PackKinds : LightKernel {
  static constexpr const char *kName = "pack_kinds";
  const u64 *kinds;  // eight to a word
  KindMasks *masks;

  G16_INLINE void operator()(u32 word) const {
    constexpr u64 kLowBits = 0x0101010101010101, kGatherIntoTopByte = 0x0102040810204080;
    KindMasks packed{};
    G16_UNROLL
    for (u32 part = 0; part < 8; part++) {
      const u64 bytes = kinds[size_t(word) * 8 + part];
      packed.ones |= ((bytes & kLowBits) * kGatherIntoTopByte >> 56) << 8 * part;
      packed.others |= ((bytes >> 1 & kLowBits) * kGatherIntoTopByte >> 56) << 8 * part;
    }
    masks[word] = packed;
  }
};

// Which values have a base in a query: those of a bitmap, or else all from a given word on.
struct QueryDensity {
  const u64 *bitmap;
  u32 first_word;

  G16_INLINE u64 operator[](u32 word) const {
    return bitmap ? bitmap[word] : word >= first_word ? ~u64(0) : 0;
  }
};

// Writes three rows of `words` counts: ones, other values, and bases.
struct CountTerms : LightKernel {
  static constexpr const char *kName = "count_terms";
  const KindMasks *masks;
  QueryDensity density;
  u32 words;
  u32 *counts;

  G16_INLINE void operator()(u32 word) const {
    const u64 dense = density[word];
    counts[word] = count_ones(dense & masks[word].ones);
    counts[words + word] = count_ones(dense & masks[word].others);
    counts[2 * words + word] = count_ones(dense);
  }
};

// Lists the base of every one and then of every other value, and where each other value is.
struct ListTerms : LightKernel {
  static constexpr const char *kName = "list_terms";
  const KindMasks *masks;
  QueryDensity density;
  u32 words;
  const u32 *offsets;  // the running sum over the three rows of CountTerms
  u32 *base_indices, *other_positions;

  G16_INLINE void operator()(u32 index) const {
    const u32 word = index / 64;
    const u64 bit = u64(1) << index % 64, dense = density[word];
    const u64 ones = dense & masks[word].ones, others = dense & masks[word].others;
    if (!((ones | others) & bit)) return;
    const u32 base = offsets[2 * words + word] - offsets[2 * words] + count_ones(dense & (bit - 1));
    if (ones & bit) {
      base_indices[offsets[word] + count_ones(ones & (bit - 1))] = base;
    } else {
      const u32 term = offsets[words + word] + count_ones(others & (bit - 1));
      base_indices[term] = base;
      other_positions[term - offsets[words]] = index;
    }
  }
};

}  // namespace g16
