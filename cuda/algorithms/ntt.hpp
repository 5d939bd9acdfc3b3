#pragma once

#include "device/device.hpp"

namespace g16 {

// Transforms of one size on one device. kernels/ntt.hpp has the method.
class Ntt {
 public:
  enum class Points { kDomain, kCoset };  // the roots of X^n - 1, or of X^n + 1

  static size_t least_scratch(u32 log_size);

  // Queues the making of twiddles, which keep the scratch for as long as this object is used.
  Ntt(Device &device, u32 log_size, Arena scratch);

  // Bit-reversed coefficients to natural values.
  void evaluate(Fr *coefficients, Points points) const;

  // Natural values to n times the bit-reversed coefficients.
  void interpolate(Fr *values, Points points, const Intake &intake = {}) const;

 private:
  template <bool kToCoefficients>
  void transform(Fr *vector, Points points, const Intake &intake) const;

  Device &device_;
  u32 log_size_;
  Twiddles twiddles_;
};

}  // namespace g16
