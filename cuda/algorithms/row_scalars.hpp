#pragma once

#include "algorithms/ntt.hpp"

namespace g16 {

// What takes h's place with a prepared key: (a Db + b Da) / n^2 in each row, where Df is X f'.
// It takes four transforms and two vectors, and is zero wherever a and b both are.
// prepare/README.md has the algebra.
//
// Each call queues its work.
class RowScalars {
 public:
  RowScalars(Device &device, u32 log_size, size_t rows, Arena scratch);

  // Both have room for n values, and are used up.
  void take(Fr *a, Fr *b);

  // Given b's values in these rows once more, writes their scalars where a was.
  void take_b_again(size_t first_row, size_t count, const Fr *b);

 private:
  Device &device_;
  u32 rows_;
  Ntt ntt_;
  Fr scale_;
  Fr *a_derivative_ = nullptr, *a_times_b_derivative_ = nullptr;
};

}  // namespace g16
