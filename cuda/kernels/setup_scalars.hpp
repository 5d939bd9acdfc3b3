// The scalars of a setup. Secrets come by address, since a launch's arguments cannot be wiped.
#pragma once

#include "kernels/circuit_views.hpp"
#include "kernels/traits.hpp"

namespace g16 {

// scale * base^(first + i) for each i below `count`. Each index takes kRun of them.
struct WritePowers : LightKernel {
  static constexpr const char *kName = "write_powers";
  static constexpr size_t kHostGrain = 128;
  static constexpr u32 kRun = 32;
  const Fr *base, *scale;
  u32 first, count;
  bool backwards;  // as bit-reversed coefficients of X^-i; `count` is then a power of two
  Fr *out;

  G16_INLINE void operator()(u32 index) const {
    Fr power = *scale, square = *base;
    G16_NO_UNROLL
    for (u32 exponent = first + index * kRun; exponent != 0; exponent /= 2) {
      if (exponent & 1) power = power * square;
      square = square.squared();
    }
    G16_NO_UNROLL
    for (u32 at = index * kRun; at < lesser(count, (index + 1) * kRun); at++) {
      out[backwards ? reverse_bits(count - at, floor_log2(count)) : at] = power;
      power = power * *base;
    }
  }
};

// A sum in Fr that any thread may add to. Its digits have room for every carry.
struct CarrylessSum {
  static constexpr u32 kDigitBits = 29, kDigits = 9;
  static constexpr u64 kMostAddends = u64(1) << (64 - kDigitBits);

  u64 digits[kDigits];

  G16_INLINE void add(const Fr &addend) {
    G16_UNROLL
    for (u32 digit = 0; digit < kDigits; digit++) {
      const u32 from = digit * kDigitBits, word = from / 32;
      const u64 above = word < 7 ? addend.value.word(lesser(word + 1, 7u)) : 0;
      const u64 bits = (above << 32 | addend.value.word(word)) >> from % 32;
      atomic_add(digits + digit, bits & ((1u << kDigitBits) - 1));
    }
  }

  G16_INLINE Fr total() const {
    const Fr radix = Fr::from_plain({{Limb(1) << kDigitBits}});
    Fr sum = Fr::zero();
    G16_NO_UNROLL
    for (u32 digit = kDigits; digit-- > 0;) {
      Fr::Plain bits{};
      bits.merge_word(0, u32(digits[digit]));
      bits.merge_word(1, u32(digits[digit] >> 32));
      sum = sum * radix + Fr{bits};
    }
    return sum;
  }
};

// The transposed product: adds each term, times its row's weight and a factor, to its column.
struct ScatterTerms : LightKernel {
  static constexpr const char *kName = "scatter_terms";
  MatrixView matrix;
  u32 row_count;
  const Fr *weights, *factor;
  CarrylessSum *sums;

  G16_INLINE void operator()(u32 term) const {
    const Fr weight = weights[matrix.row_of(term, row_count)] * *factor;
    sums[matrix.column(term)].add(matrix.coefficient(term) * weight);
  }
};

// The scaled sums of some columns. One whose sum is zero goes to the fault slot.
struct GatherColumns : LightKernel {
  static constexpr const char *kName = "gather_columns";
  static constexpr size_t kHostGrain = 512;
  const CarrylessSum *sums;
  const u32 *columns;
  const Fr *scale;
  Fr *out;
  u64 *fault;

  G16_INLINE void operator()(u32 index) const {
    const Fr total = sums[columns[index]].total();
    if (total.is_zero()) atomic_min(fault, columns[index]);
    out[index] = total * *scale;
  }
};

}  // namespace g16
