// The steps of algorithms/row_scalars.hpp that are not transforms.
#pragma once

#include "kernels/traits.hpp"

namespace g16 {

// Multiplies each of the bit-reversed coefficients by the element whose bits are its exponent.
struct WeighByExponent : LightKernel {
  static constexpr const char *kName = "weigh_by_exponent";
  Fr *coefficients;
  u32 log_size;

  G16_INLINE void operator()(u32 index) const {
    coefficients[index] = coefficients[index] * Fr{{{reverse_bits(index, log_size)}}};
  }
};

struct MultiplyRows : LightKernel {
  static constexpr const char *kName = "multiply_rows";
  Fr *values;
  const Fr *factors;

  G16_INLINE void operator()(u32 row) const { values[row] = values[row] * factors[row]; }
};

struct CombineRows : LightKernel {
  static constexpr const char *kName = "combine_rows";
  Fr *values;
  const Fr *factors, *addends;
  Fr scale;

  G16_INLINE void operator()(u32 row) const {
    values[row] = (values[row] * factors[row] + addends[row]) * scale;
  }
};

}  // namespace g16
