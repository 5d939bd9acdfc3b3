#include "algorithms/ntt.hpp"

namespace g16 {
namespace {

u32 fine_bits_for(u32 log_size) { return (log_size + 1) / 2; }

}  // namespace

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

Fr inverse_of_size(u32 log_size) { return Fr::from_plain({{Limb(1) << log_size}}).inverse(); }

size_t Ntt::least_scratch(u32 log_size) {
  return 2 * Arena::footprint(sizeof(FixedFactor) << fine_bits_for(log_size));
}

Ntt::Ntt(Device &device, u32 log_size, Arena scratch) : device_(device), log_size_(log_size) {
  const u32 fine_bits = fine_bits_for(log_size), coarse_bits = log_size - fine_bits;
  const u32 fine_count = 1u << fine_bits, coarse_count = 1u << coarse_bits;
  FixedFactor *coarse = scratch.take<FixedFactor>(coarse_count);
  const u32 stored_count = u32(lesser(size_t(1) << log_size, scratch.left() / sizeof(FixedFactor)));
  FixedFactor *stored = scratch.take<FixedFactor>(greater(stored_count, fine_count));

  device.run(SeedTwiddles{{}, stored, root_of_unity(fine_bits + 1), fine_bits}, fine_count);
  device.run(SeedTwiddles{{}, coarse, root_of_unity(log_size + 1), coarse_bits}, coarse_count);
  device.run(ExtendTwiddles{{}, stored, {stored, coarse, fine_count, fine_bits}},
             stored_count - fine_count);
  twiddles_ = {stored, coarse, stored_count, fine_bits};
}

void Ntt::evaluate(Fr *coefficients, Points points) const {
  transform<false>(coefficients, points, {});
}

void Ntt::interpolate(Fr *values, Points points, const Intake &intake) const {
  transform<true>(values, points, intake);
}

void Ntt::differentiate(Fr *values, u32 count) const {
  interpolate(values, Points::kDomain, {count});
  device_.run(WeighByExponent{{}, values, log_size_}, size_t(1) << log_size_);
  evaluate(values, Points::kDomain);
}

// The interpolation leaves a factor of n, and the exponents are not put into Montgomery form.
Fr Ntt::derivative_scale(u32 log_size) { return Fr{{{Limb(1) << log_size}}}.inverse(); }

template <bool kToCoefficients>
void Ntt::transform(Fr *vector, Points points, const Intake &intake) const {
  device_.wait();  // work that is queued cannot be overtaken
  // Pass 0 has whole tiles of neighbours. The others are strided, and leave at least one bit of
  // their tile for a second column, so they move 64 bytes or more at a time.
  const u32 tile_bits = lesser(device_.tuning().ntt_tile_bits, log_size_), size = 1u << log_size_;
  const u32 strided_bits = log_size_ - tile_bits;
  const u32 strided = strided_bits ? u32(divide_up(strided_bits, tile_bits - 1)) : 0;
  const auto end_bit = [&](u32 number) {
    return tile_bits + (number ? u32(divide_up(number * strided_bits, strided)) : 0);
  };
  for (u32 step = 0; step <= strided; step++) {
    const u32 number = kToCoefficients ? strided - step : step;
    NttPass<kToCoefficients> pass{};
    pass.values = vector;
    pass.size = size;
    if (step == 0) pass.intake = intake;
    pass.intake.count = lesser(pass.intake.count, size);
    pass.twiddles = twiddles_;
    pass.root = points == Points::kCoset;
    pass.low_bit = number ? end_bit(number - 1) : 0;
    pass.layers = end_bit(number) - pass.low_bit;
    pass.tile_bits = greater(tile_bits, NttLayers::kGroupBits);
    device_.run(pass, greater(size >> pass.tile_bits, 1u));
  }
}

}  // namespace g16
