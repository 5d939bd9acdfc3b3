#pragma once

#include "key/params_file.hpp"
#include "sharing/shared_device.hpp"

namespace g16 {

struct CheckRequest {
  bool subgroups;
  size_t piece_bytes;
  // Is shown every byte of the file in order, on the caller's thread. It may throw.
  std::function<void(const void *bytes, size_t count)> observe;
};

// Reads the file once, a piece at a time, and throws at the first bad point.
void check_params(const ParamsFile &file, SharedDevice &shared, const CheckRequest &request);

}  // namespace g16
