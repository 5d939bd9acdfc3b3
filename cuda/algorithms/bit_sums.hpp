#pragma once

#include <array>

#include "curve/point.hpp"
#include "kernels/signed_scalar.hpp"

namespace g16 {

// A point as the sum of 2^b times one point for each b. MSMs add to it while they hold the device,
// and the doublings wait until the proof is finished.
template <class F>
class BitSums {
 public:
  using Field = F;

  void add(u32 bit, const Xyzz<F> &point) { by_bit_[bit].add(point); }

  Xyzz<F> total() const {
    Xyzz<F> sum{};
    for (size_t bit = by_bit_.size(); bit-- > 0;) {
      sum = sum.doubled();
      sum.add(by_bit_[bit]);
    }
    return sum;
  }

 private:
  std::array<Xyzz<F>, SignedScalar::kDigitBits> by_bit_{};
};

}  // namespace g16
