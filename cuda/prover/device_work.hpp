// The device's part of a proof, in the forms that memory_plan.hpp describes.
#pragma once

#include "circuit/packed_witness.hpp"
#include "prover/pending_proof.hpp"
#include "prover/turn.hpp"
#include "prover/witness.hpp"

namespace g16 {

struct ProofTask {
  Witness witness;
  PendingProof &proof;
  std::string label;  // put before its errors, to tell it from the rest of a batch

  // For a proof from a packed witness.
  const Constraints *circuit = nullptr;
  std::optional<PackedWitness> packed{};

  bool summed = false;
};

// Frees the inbox for the next proof before the sum over h.
void prove_overlapped(Turn &turn, ProofTask &task);

// The tasks have the same slices, and share one pass over the streamed bases of L, A and B.
void prove_compact(Turn &turn, const std::vector<ProofTask *> &tasks,
                   const std::vector<Slice> &slices);

// Evaluates the circuit, and goes on as a compact proof does, whatever the plan. Returns false,
// having done nothing, if the workspace cannot hold the witness and some blocks beside two vectors.
bool prove_packed(Turn &turn, ProofTask &task);

}  // namespace g16
