// Multi-scalar multiplication by Pippenger's buckets, with signed digits. All pointers are the
// device's. Each function waits for its results and adds them to `sums`.
#pragma once

#include <vector>

#include "algorithms/bit_sums.hpp"
#include "device/device.hpp"

namespace g16 {

template <class F>
using SumList = std::vector<BitSums<F> *>;

// A non-zero `windows` overrules the plan's choice.
template <class F>
void msm(Device &device, const Affine<F> *bases, const Terms &terms, Arena scratch,
         const SumList<F> &sums, u32 windows = 0);

// One of the steps that `plan_msm` gives. Between steps the scratch is free.
template <class F>
void add_msm_step(Device &device, const Affine<F> *bases, const ListDigits &digits, Arena scratch,
                  const SumList<F> &sums);

// Terms whose scalar is one. With several sums, each has a pattern: a bit for each sum it is in.
struct Ones {
  u32 *bases, *patterns;
  u32 count;
};

// Adds each base once, to the bucket of its pattern, however many sums it is in. Spoils the lists.
template <class F>
void sum_ones(Device &device, const Affine<F> *bases, const Ones &ones, Arena scratch,
              const SumList<F> &sums);

}  // namespace g16
