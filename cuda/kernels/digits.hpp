// From scalars to a list of entries sorted by bucket. An entry is a base's index and a sign.
#pragma once

#include "kernels/signed_scalar.hpp"
#include "kernels/traits.hpp"

namespace g16 {

constexpr u32 kNegatedEntry = 1u << 31;

// Windows that share a scalar's bits evenly, so that none has a few very full buckets.
struct Windows {
  u32 count;

  G16_INLINE u32 start(u32 window) const { return window * SignedScalar::kDigitBits / count; }
  G16_INLINE u32 width(u32 window) const { return start(window + 1) - start(window); }

  // The widest window has this power of two of buckets.
  G16_INLINE u32 bucket_bits() const { return u32(divide_up(SignedScalar::kDigitBits, count)) - 1; }
};

// The terms of an MSM, or of several over the same bases. A null list of indices counts up from
// zero.
struct Terms {
  const SignedScalar *scalars;
  const u32 *scalar_indices, *base_indices;
  u32 count;
  const u8 *sums = nullptr;  // which one each term belongs to, if there are several
  u32 sum_count = 1;
};

// One entry for each term in each of some windows. Its key is its sum, the window's place among
// those, then the digit's magnitude less one. A zero digit gets the key after the last bucket.
struct ListDigits : LightKernel {
  static constexpr const char *kName = "list_digits";
  Terms terms;
  u32 first_term, term_count;
  Windows windows;
  u32 first_window, window_count;
  u32 *keys, *entries;

  // Each of these windows has room for this power of two of buckets.
  G16_INLINE u32 bucket_bits() const {
    return window_count == 1 ? windows.width(first_window) - 1 : windows.bucket_bits();
  }

  G16_INLINE u32 bucket_count() const { return terms.sum_count * window_count << bucket_bits(); }

  G16_INLINE void operator()(u32 index) const {
    const u32 term = first_term + index, bits = bucket_bits();
    const u32 first_place = terms.sums ? terms.sums[term] * window_count : 0;
    const SignedScalar &scalar =
        terms.scalars[terms.scalar_indices ? terms.scalar_indices[term] : term];
    const u32 base = terms.base_indices ? terms.base_indices[term] : term;
    G16_NO_UNROLL
    for (u32 place = 0; place < window_count; place++) {
      const u32 window = first_window + place, at = place * term_count + index;
      const i32 digit = scalar.digit(windows.start(window), windows.width(window));
      const u32 magnitude = digit < 0 ? -digit : digit;
      keys[at] = digit == 0 ? bucket_count() : ((first_place + place) << bits) + magnitude - 1;
      entries[at] = digit < 0 ? base | kNegatedEntry : base;
    }
  }
};

// starts[k] is the position of the first key that is at least k.
struct FindBuckets : LightKernel {
  static constexpr const char *kName = "find_buckets";
  const u32 *sorted_keys;
  u32 count;
  u32 *starts;

  G16_INLINE void operator()(u32 bucket) const {
    u32 low = 0, high = count;
    while (low < high) {
      const u32 middle = low + (high - low) / 2;
      if (sorted_keys[middle] < bucket) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[bucket] = low;
  }
};

}  // namespace g16
