#pragma once

#include "device/device.hpp"

namespace g16 {

// 7^((r - 1) / 2^log_order)
Fr root_of_unity(u32 log_order);

// 1 / 2^log_size
Fr inverse_of_size(u32 log_size);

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

  // From the first `count` values of f on the domain, and zeros, to all values of X f'. They are
  // right once multiplied by `derivative_scale`.
  void differentiate(Fr *values, u32 count) const;
  static Fr derivative_scale(u32 log_size);

 private:
  template <bool kToCoefficients>
  void transform(Fr *vector, Points points, const Intake &intake) const;

  Device &device_;
  u32 log_size_;
  Twiddles twiddles_;
};

}  // namespace g16
