#pragma once

#include <optional>

#include "algorithms/ntt.hpp"

namespace g16 {

// h = (a b - c) / (X^n - 1), in six transforms and in place.
//
// Modulo X^n + 1 the divisor is -2, and h and c have degree below n. So h = (c - p) / 2, where p is
// a b modulo X^n + 1: a product of values on the coset. c needs one transform only.
//
// Each `take` is given a vector with room for n values that holds `rows` of them, and queues its
// work.
class Quotient {
 public:
  static size_t least_scratch(u32 log_size);

  Quotient(Device &device, u32 log_size, size_t rows, Arena scratch);

  void take_a(Fr *a);

  // After it, b's room is free.
  void take_b(Fr *b);

  // Writes h, which may be where a or c is.
  void take_c(Fr *c, SignedScalar *h);

  // Waits, and names the first value that was not below the modulus, such as "b[7]".
  std::optional<std::string> first_fault() const;

 private:
  void interpolate_rows(Fr *rows, int which);

  Device &device_;
  u32 log_size_, rows_;
  u64 *faults_;
  Ntt ntt_;
  Fr *product_ = nullptr;
};

}  // namespace g16
