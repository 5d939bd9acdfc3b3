// Groth16's setup by a single party.
#pragma once

#include "circuit/constraints.hpp"
#include "setup/file_stream.hpp"
#include "setup/secrets.hpp"

namespace g16 {

struct SetupRequest {
  Writer write;
  size_t limit_bytes = 0;  // of device memory; 0 for none
  Entropy entropy = system_entropy;
  size_t points_per_piece = 1 << 18;
};

// Writes a file in bellperson's Parameters format.
void make_parameters(const Constraints &circuit, SharedDevice &shared, const SetupRequest &request);

}  // namespace g16
