// Multi-scalar multiplication by Pippenger's buckets, with signed digits. All pointers are the
// device's. Each function waits for its result and adds it to `sums`.
#pragma once

#include "algorithms/bit_sums.hpp"
#include "device/device.hpp"

namespace g16 {

// A non-zero `windows` overrules the plan's choice.
template <class F>
void msm(Device &device, const Affine<F> *bases, const Terms &terms, Arena scratch,
         BitSums<F> &sums, u32 windows = 0);

// One of the steps that `plan_msm` gives. Between steps the scratch is free.
template <class F>
void add_msm_step(Device &device, const Affine<F> *bases, const ListDigits &digits, Arena scratch,
                  BitSums<F> &sums);

// The plain sum of the listed bases.
template <class F>
void sum_bases(Device &device, const Affine<F> *bases, const u32 *indices, u32 count, Arena scratch,
               BitSums<F> &sums);

}  // namespace g16
