#pragma once

#include <cstddef>
#include <string>

namespace g16 {

// Those that this process may run on, within its cgroups' quota, rounded up.
size_t usable_processors();

// The least quota of this process's cgroups and their parents; the largest size_t if none has one.
// /proc and /sys are looked for under `root`.
size_t processor_quota(const std::string &root);

}  // namespace g16
