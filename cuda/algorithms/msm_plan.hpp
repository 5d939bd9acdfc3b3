#pragma once

#include <vector>

#include "device/tuning.hpp"
#include "kernels/digits.hpp"

namespace g16 {

// What a bucket takes beside its point: where it starts, and the sort of its rank.
constexpr size_t kBucketUpkeepBytes = 5 * sizeof(u32);

// Cuts an MSM into steps that fit its scratch: pieces of terms, and for each piece groups of
// windows, which are sorted at once. `bucket_bytes` is the size of an XYZZ point. A non-zero
// `window_count` overrules the cost model.
std::vector<ListDigits> plan_msm(const Terms &terms, size_t bucket_bytes, size_t scratch_bytes,
                                 const Tuning &tuning, u32 window_count = 0);

// Scratch past which an MSM of this many terms gets no faster.
size_t useful_msm_scratch(size_t terms, const Tuning &tuning);

}  // namespace g16
