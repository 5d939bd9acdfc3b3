#pragma once

#include "witness/packed_witness.hpp"

namespace g16 {

// A witness made into a, b, c and every variable's value, on the host's pool and in its memory.
// This asks nothing of a GPU beyond what a caller's own assignment does.
class HostAssignment {
 public:
  // Throws unless the witness satisfies the circuit. The witness is not kept, but the circuit's
  // densities are borrowed.
  explicit HostAssignment(const PackedWitness &witness);

  const g16_assignment &assignment() const { return assignment_; }

 private:
  Block memory_;
  g16_assignment assignment_{};
};

}  // namespace g16
