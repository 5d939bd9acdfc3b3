#pragma once

#include "circuit/constraints.hpp"
#include "key/params_file.hpp"
#include "sharing/shared_device.hpp"

namespace g16 {

// Both callbacks run on the caller's thread, and may throw.
struct PrepareRequest {
  std::function<void(const void *bytes, size_t count)> write;
  std::function<void(u64 done, u64 total)> progress;
  size_t limit_bytes;  // 0 for none
  u32 tile_bits;       // at least 1
};

// Writes the file that key/prepared_file.hpp reads. Its last bytes come only if it passes its
// check.
void prepare_key(const ParamsFile &params, const Constraints &circuit, SharedDevice &shared,
                 const PrepareRequest &request);

}  // namespace g16
