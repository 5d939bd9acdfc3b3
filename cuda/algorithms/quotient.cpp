#include "algorithms/quotient.hpp"

namespace g16 {

constexpr int kVectors = 3;

size_t Quotient::least_scratch(u32 log_size) {
  return Arena::footprint(kVectors * sizeof(u64)) + Ntt::least_scratch(log_size);
}

Quotient::Quotient(Device &device, u32 log_size, size_t rows, Arena scratch)
    : device_(device),
      log_size_(log_size),
      rows_(u32(rows)),
      faults_(scratch.take<u64>(kVectors)),
      ntt_(device, log_size, scratch) {
  device.fill(faults_, u8(kNoFault), kVectors * sizeof(u64));
}

void Quotient::interpolate_rows(Fr *rows, int which) {
  ntt_.interpolate(rows, Ntt::Points::kDomain, {rows_, faults_ + which});
}

void Quotient::take_a(Fr *a) {
  interpolate_rows(a, 0);
  ntt_.evaluate(a, Ntt::Points::kCoset);
  product_ = a;
}

void Quotient::take_b(Fr *b) {
  interpolate_rows(b, 1);
  ntt_.evaluate(b, Ntt::Points::kCoset);
  Intake times_b;
  times_b.factors = b;
  ntt_.interpolate(product_, Ntt::Points::kCoset, times_b);
}

void Quotient::take_c(Fr *c, SignedScalar *h) {
  interpolate_rows(c, 2);
  // Every interpolation left a factor of n: c has had one, and the product three.
  const Fr size = Fr::from_plain({{Limb(1) << log_size_}});
  const Fr c_scale{size.doubled().inverse().plain()};
  const Fr product_scale{(size.doubled() * size.squared()).inverse().plain()};
  device_.run(CombineQuotient{{}, h, c, product_, c_scale, product_scale, log_size_},
              size_t(1) << log_size_);
}

std::optional<std::string> Quotient::first_fault() const {
  u64 faults[kVectors];
  device_.download(faults, faults_, sizeof faults);
  for (int which = 0; which < kVectors; which++) {
    if (faults[which] != kNoFault)
      return "abc"[which] + ("[" + std::to_string(faults[which]) + "]");
  }
  return {};
}

}  // namespace g16
