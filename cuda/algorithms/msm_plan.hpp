#pragma once

#include "device/tuning.hpp"
#include "kernels/digits.hpp"

namespace g16 {

// How one MSM fits its scratch memory: in pieces of terms, and for each piece in groups of windows.
// A group is sorted at once.
struct MsmPlan {
  static constexpr u32 kFewestWindows = 11, kMostWindows = 127;

  u32 piece_terms;
  Windows windows;
  u32 group_windows;
};

// `bucket_bytes` is the size of an XYZZ point. A non-zero `windows` overrules the cost model.
MsmPlan plan_msm(u32 terms, size_t bucket_bytes, size_t scratch_bytes, const Tuning &tuning,
                 u32 windows = 0);

// Scratch past which an MSM of this many terms gets no faster.
size_t useful_msm_scratch(size_t terms, const Tuning &tuning);

}  // namespace g16
