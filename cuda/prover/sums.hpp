#pragma once

#include "prover/witness_sums.hpp"

namespace g16 {

// One proof's sum over h, and the witness sums of any number of proofs. H comes in pieces, two of
// which are on the device at a time if it streams.
class Sums {
 public:
  // Touches no device memory yet.
  Sums(Lease &lease, Uploads &uploads, std::vector<Partition *> witnesses,
       const std::vector<Slice> &slices);

  // For a plan that sums the witness first.
  void request_first_slice() { witnesses_.request_first_slice(); }
  void await_first_slice() { witnesses_.await_first_slice(); }
  void add_witnesses() { witnesses_.catch_up(1, scratch_); }

  // For a plan that sends H early, once the lease has entered its kernels.
  void request_first_piece() { request_pieces_below(1); }

  // Spreads the witnesses' steps evenly over the sum over h, so that the bus, which bounds the
  // former, is busy while the multiplier works on the latter. `h` holds SignedScalars, or for a
  // prepared key, values.
  void add_h_and_witnesses(Fr *h, PendingProof &proof);

 private:
  Range piece(size_t number) const;
  void request_pieces_below(size_t end);
  void add_piece(Fr *h, Range range, PendingProof &proof);

  Lease &lease_;
  const Plan &plan_;
  Arena scratch_;
  BaseStream h_bases_;
  WitnessSums witnesses_;
  size_t pieces_requested_ = 0;
};

}  // namespace g16
