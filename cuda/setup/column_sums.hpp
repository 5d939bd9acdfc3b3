#pragma once

#include "circuit/constraints.hpp"
#include "setup/secrets.hpp"

namespace g16 {

// The value at tau of each variable's polynomials u, v and w, which interpolate its columns of A, B
// and C. One combination of the three is held at a time. Every call uses the queue and waits for
// it.
class ColumnSums {
 public:
  // On the device, for u, v and w. A null one leaves its matrix out.
  using Factors = std::array<const Fr *, kMatrixCount>;

  static size_t bytes_for(const Constraints &circuit, size_t most_columns);

  ColumnSums(Device &device, const Constraints &circuit, const Secrets *secrets,
             size_t most_columns, Arena &memory);

  void combine(Device &device, const Factors &factors);

  // Writes these columns' values, times a scale. Throws G16_ERROR_CIRCUIT for one that is zero,
  // since a parameter file cannot hold its point.
  void gather(Device &device, const std::vector<u32> &columns, const Fr *scale, Fr *out,
              const char *section) const;

 private:
  const Constraints &circuit_;
  Fr *lagrange_;
  CarrylessSum *sums_;
  u32 *columns_;
  u64 *fault_;
  Arena scratch_;
};

}  // namespace g16
