#pragma once

#include "circuit/constraints.hpp"

namespace g16 {

// A caller's witness whose lengths and bitmaps fit a circuit, so that no kernel can read past its
// arrays. Its values are checked later, on the device.
class PackedWitness {
 public:
  // Throws G16_ERROR_ASSIGNMENT.
  PackedWitness(const g16_witness &given, const Constraints &circuit);

  // For the CPU back end, which needs no copy.
  WitnessView host_view() const;

  // What `upload` takes of an arena.
  size_t device_bytes() const;

  // Returns when the copy is done, and does not use the queue.
  WitnessView upload(Device &device, Arena &memory) const;

  // Counting the inputs and then the other values. Such as "aux[7]".
  std::string name_of_listed(size_t index) const;

 private:
  WitnessView relocated(ArrayBundle &bundle) const;

  g16_witness given_;
  std::vector<u32> others_before_;
};

}  // namespace g16
