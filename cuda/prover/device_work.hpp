// The device's part of a proof, in the two forms that memory_plan.hpp describes.
#pragma once

#include "prover/pending_proof.hpp"
#include "prover/turn.hpp"
#include "prover/witness.hpp"

namespace g16 {

struct ProofTask {
  Witness witness;
  PendingProof &proof;
  std::string label;  // put before its errors, to tell it from the rest of a batch
  bool summed = false;
};

// Frees the inbox for the next proof before the sum over h.
void prove_overlapped(Turn &turn, ProofTask &task);

// The tasks have the same slices, and share one pass over the streamed bases of L, A and B.
void prove_compact(Turn &turn, const std::vector<ProofTask *> &tasks,
                   const std::vector<Slice> &slices);

}  // namespace g16
