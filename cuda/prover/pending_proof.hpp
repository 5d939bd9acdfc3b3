#pragma once

#include "algorithms/bit_sums.hpp"
#include "key/params_file.hpp"

namespace g16 {

// One proof between start and finish: what the device summed, and the blinding scalars.
struct PendingProof {
  BitSums<Fp> h_and_l, a, b_g1;
  BitSums<Fp2> b_g2;
  Fr r{}, s{};
  g16_timings timings{};

  ~PendingProof();

  // For a proof that was interrupted, and starts again.
  void forget_sums() { h_and_l = a = b_g1 = {}, b_g2 = {}, timings = {}; }

  // Throws if a point of the proof is not on its curve, or not in the subgroup.
  g16_proof finish(const ParamsFile &file) const;
};

}  // namespace g16
