// The device's part of a proof, in the forms that plan.hpp describes.
#pragma once

#include "prover/pending_proof.hpp"
#include "sharing/lease.hpp"
#include "witness/packed_witness.hpp"
#include "witness/witness.hpp"

namespace g16 {

struct Partition {
  Witness witness;
  PendingProof &proof;
  std::string label;  // put before its errors, to tell it from the rest of a batch

  // For a proof from a packed witness.
  const Constraints *circuit = nullptr;
  std::optional<PackedWitness> packed{};

  bool summed = false;
};

// Frees the inbox for the next proof before the sum over h.
void prove_overlapped(Lease &lease, Partition &task);

// The tasks have the same slices, and share one pass over the streamed bases of L, A and B.
void prove_compact(Lease &lease, const std::vector<Partition *> &tasks,
                   const std::vector<Slice> &slices);

// Evaluates the circuit, and goes on as a compact proof does, whatever the plan. Returns false,
// having done nothing, if the workspace cannot hold the witness and some blocks beside two vectors.
bool prove_packed(Lease &lease, Partition &task);

}  // namespace g16
