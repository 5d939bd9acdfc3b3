#include "algorithms/ntt.hpp"

namespace g16 {
namespace {

// 7^((r - 1) / 2^log_order)
Fr root_of_unity(u32 log_order) {
  const Fr::Plain modulus = Fr::Plain::modulus();
  const Fr seven = Fr::from_plain({{7}});
  Fr root = Fr::one();
  for (u32 bit = 254; bit >= log_order; bit--) {
    root = root.squared();
    if (modulus.word(bit / 32) >> bit % 32 & 1) root = root * seven;
  }
  return root;
}

u32 fine_bits_for(u32 log_size) { return (log_size + 1) / 2; }

}  // namespace

size_t Ntt::least_scratch(u32 log_size) {
  return 2 * Arena::footprint(sizeof(Fr) << fine_bits_for(log_size));
}

Ntt::Ntt(Device &device, u32 log_size, Arena scratch) : device_(device), log_size_(log_size) {
  const u32 fine_bits = fine_bits_for(log_size), coarse_bits = log_size - fine_bits;
  const u32 fine_count = 1u << fine_bits, coarse_count = 1u << coarse_bits;
  Fr *coarse = scratch.take<Fr>(coarse_count);
  const u32 stored_count = u32(lesser(size_t(1) << log_size, scratch.left() / sizeof(Fr)));
  Fr *stored = scratch.take<Fr>(greater(stored_count, fine_count));

  device.run(SeedTwiddles{{}, stored, root_of_unity(fine_bits + 1), fine_bits}, fine_count);
  device.run(SeedTwiddles{{}, coarse, root_of_unity(log_size + 1), coarse_bits}, coarse_count);
  device.run(ExtendTwiddles{{}, stored, {stored, coarse, fine_count, fine_bits}},
             stored_count - fine_count);
  twiddles_ = {stored, coarse, stored_count, fine_bits};
}

void Ntt::evaluate(Fr *coefficients, Points points) const {
  transform(coefficients, points, nullptr, false);
}

void Ntt::interpolate(Fr *values, Points points, const Fr *factors) const {
  transform(values, points, factors, true);
}

void Ntt::transform(Fr *vector, Points points, const Fr *factors, bool to_coefficients) const {
  // A strided pass leaves one bit of its tile for a second column, so it moves 64 bytes at a time.
  const u32 most_bits = device_.tuning().ntt_tile_bits;
  const u32 passes = log_size_ <= most_bits ? 1 : u32(divide_up(log_size_, most_bits - 1));
  for (u32 step = 0; step < passes; step++) {
    const u32 number = to_coefficients ? step : passes - 1 - step;
    NttPass pass{};
    pass.values = vector;
    pass.factors = step == 0 ? factors : nullptr;
    pass.twiddles = twiddles_;
    pass.root = points == Points::kCoset ? 1u << log_size_ : 0;
    pass.low_bit = number * log_size_ / passes;
    pass.layers = (number + 1) * log_size_ / passes - pass.low_bit;
    pass.tile_bits = lesser(most_bits, log_size_);
    pass.to_coefficients = to_coefficients;
    device_.run(pass, size_t(1) << (log_size_ - pass.tile_bits));
  }
}

}  // namespace g16
