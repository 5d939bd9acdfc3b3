#pragma once

#include <cstring>

#include "algorithms/bit_sums.hpp"
#include "sharing/lease.hpp"
#include "witness/witness.hpp"

namespace g16 {

// One proof between start and finish: what the device summed, and the blinding scalars.
struct PendingProof {
  BitSums<Fp> h_and_l, a, b_g1;
  BitSums<Fp2> b_g2;
  Fr r{}, s{};
  bool is_blinded_afterwards = false;  // then it needs no B in G1
  g16_timings timings{};

  ~PendingProof() { explicit_bzero(&r, sizeof r), explicit_bzero(&s, sizeof s); }

  bool is_summed() const { return timings.kernels_ended != 0; }

  // For a proof that was interrupted, and starts again.
  void forget_sums() { h_and_l = a = b_g1 = {}, b_g2 = {}, timings = {}; }
};

// One proof of a job, while the caller's arrays are there.
struct Partition {
  Witness witness;
  PendingProof &proof;
};

}  // namespace g16
