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

  // Natural coefficients to bit-reversed values.
  void evaluate(Fr *coefficients, Points points) const;

  // Bit-reversed values, each times its factor if there are any, to n times the coefficients.
  void interpolate(Fr *values, Points points, const Fr *factors = nullptr) const;

 private:
  void transform(Fr *vector, Points points, const Fr *factors, bool to_coefficients) const;

  Device &device_;
  u32 log_size_;
  Twiddles twiddles_;
};

}  // namespace g16
