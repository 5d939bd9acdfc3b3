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

// For values that are known to be neither 0 nor 1, or may be taken so.
struct SignValues : LightKernel {
  static constexpr const char *kName = "sign_values";
  Fr *values;

  G16_INLINE void operator()(u32 index) const {
    values[index].value = SignedScalar::from_plain(values[index].plain()).bits;
  }
};

// The kinds of the same values of some witnesses, as bitmaps: those of one witness after another's.
struct KindMasks {
  u64 *ones, *others;
  u32 words, witnesses;
};

struct PackKinds : LightKernel {
  static constexpr const char *kName = "pack_kinds";
  const u64 *kinds;  // eight to a word
  KindMasks masks;

  G16_INLINE void operator()(u32 word) const {
    constexpr u64 kLowBits = 0x0101010101010101, kGatherIntoTopByte = 0x0102040810204080;
    u64 ones = 0, others = 0;
    G16_UNROLL
    for (u32 part = 0; part < 8; part++) {
      const u64 bytes = kinds[size_t(word) * 8 + part];
      ones |= ((bytes & kLowBits) * kGatherIntoTopByte >> 56) << 8 * part;
      others |= ((bytes >> 1 & kLowBits) * kGatherIntoTopByte >> 56) << 8 * part;
    }
    masks.ones[word] = ones, masks.others[word] = others;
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

// Writes rows of a count for each word: the bases that any witness has a one for, each witness's
// other values, and all bases.
struct CountTerms : LightKernel {
  static constexpr const char *kName = "count_terms";
  KindMasks masks;
  QueryDensity density;
  u32 *counts;

  G16_INLINE void operator()(u32 word) const {
    const u64 dense = density[word];
    u64 any_one = 0;
    u32 at = word;
    for (u32 witness = 0; witness < masks.witnesses; witness++, at += masks.words) {
      any_one |= masks.ones[at];
      counts[masks.words + at] = count_ones(dense & masks.others[at]);
    }
    counts[word] = count_ones(dense & any_one);
    counts[masks.words + at] = count_ones(dense);
  }
};

// A base's pattern has a bit for each witness that has a one for it. With a single witness,
// `patterns` and `other_witnesses` are null.
struct TermLists {
  u32 *one_bases, *patterns;
  u32 *other_bases, *other_positions;
  u8 *other_witnesses;
};

struct ListTerms : LightKernel {
  static constexpr const char *kName = "list_terms";
  KindMasks masks;
  QueryDensity density;
  const u32 *offsets;  // the running sum over the rows of CountTerms
  const u32 *ranks;    // the same with every value dense; null if values lie at their own index
  TermLists lists;

  G16_INLINE void operator()(u32 index) const {
    const u32 word = index / 64, words = masks.words;
    const u64 bit = u64(1) << index % 64, dense = density[word], earlier = dense & (bit - 1);
    if (!(dense & bit)) return;
    const u32 *bases_before = offsets + (1 + masks.witnesses) * words;
    const u32 base = bases_before[word] - bases_before[0] + count_ones(earlier);
    u64 any_one = 0;
    u32 pattern = 0;
    for (u32 witness = 0, at = word; witness < masks.witnesses; witness++, at += words) {
      const u64 ones = masks.ones[at], others = masks.others[at];
      any_one |= ones;
      pattern |= u32((ones & bit) != 0) << witness;
      if (!(others & bit)) continue;
      const u32 term = offsets[words + at] - offsets[words] + count_ones(others & earlier);
      lists.other_bases[term] = base;
      lists.other_positions[term] =
          ranks ? ranks[words + at] - ranks[words] + count_ones(others & (bit - 1)) : index;
      if (lists.other_witnesses) lists.other_witnesses[term] = u8(witness);
    }
    if (pattern == 0) return;
    const u32 term = offsets[word] + count_ones(any_one & earlier);
    lists.one_bases[term] = base;
    if (lists.patterns) lists.patterns[term] = pattern;
  }
};

}  // namespace g16
