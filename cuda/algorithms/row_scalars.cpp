#include "algorithms/row_scalars.hpp"

namespace g16 {
namespace {

// The second half of the twiddles is the coset's.
Arena room_for_twiddles(Arena scratch, u32 log_size) {
  const size_t useful = Ntt::least_scratch(log_size) + (sizeof(FixedFactor) << log_size) / 2;
  return scratch.split_off(lesser(useful, scratch.left()));
}

}  // namespace

RowScalars::RowScalars(Device &device, u32 log_size, size_t rows, Arena scratch)
    : device_(device),
      rows_(u32(rows)),
      ntt_(device, log_size, room_for_twiddles(scratch, log_size)),
      scale_(Ntt::derivative_scale(log_size) * inverse_of_size(log_size).squared()) {}

void RowScalars::take(Fr *a, Fr *b) {
  ntt_.differentiate(b, rows_);
  device_.run(MultiplyRows{{}, b, a}, rows_);
  ntt_.differentiate(a, rows_);
  a_derivative_ = a, a_times_b_derivative_ = b;
}

void RowScalars::take_b_again(size_t first_row, size_t count, const Fr *b) {
  device_.run(
      CombineRows{{}, a_derivative_ + first_row, b, a_times_b_derivative_ + first_row, scale_},
      count);
}

}  // namespace g16
