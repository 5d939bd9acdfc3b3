#pragma once

#include "prover/partition.hpp"

namespace g16 {

// The device's part of these proofs, which all have these slices. They share one pass over
// the bases of L, A and B.
void prove(Lease &lease, const std::vector<Partition *> &partitions,
           const std::vector<Slice> &slices);

// The host's part. Throws if a point of the proof is not on its curve, or not in the subgroup.
g16_proof finish(const PendingProof &sums, const ParamsFile &file);

}  // namespace g16
