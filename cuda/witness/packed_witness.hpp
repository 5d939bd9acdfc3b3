#pragma once

#include <optional>

#include "circuit/constraints.hpp"

namespace g16 {

// A witness's inputs and some words of its aux. Kernels index it as they would the whole.
struct Window {
  WitnessView view;
  Range others;  // the other values that it holds
};

// A caller's witness whose lengths and bitmaps fit a circuit, so that no kernel can read past its
// arrays. Its values are checked later, on the device.
class PackedWitness {
 public:
  // Throws G16_ERROR_ASSIGNMENT.
  PackedWitness(const g16_witness &given, const Constraints &circuit);

  const Constraints &circuit() const { return circuit_; }

  // The whole, for the CPU back end, which needs no copy.
  Window host_window() const;

  // Each takes `window_bytes`, returns when the copy is done, and does not use the queue.
  Window upload(Device &device, Arena memory, Range aux_words) const;
  Window upload(Device &device, Arena memory) const {
    return upload(device, memory, {0, circuit_.shape().aux_words()});
  }

  // Inputs count as other values. `words` are those that Shape lays out.
  size_t others_in(Range words) const;
  void upload_slice(Device &device, Range words, u64 *ones, u64 *others, Fr *values) const;

  // Names the first value that is not below the modulus, such as "aux[7]".
  std::optional<std::string> first_unreduced() const;

 private:
  const Constraints &circuit_;
  g16_witness given_;
  std::vector<u32> others_before_;  // each word, and the end
};

}  // namespace g16
