#pragma once

#include "algorithms/msm.hpp"

namespace g16 {

// The terms of one query over some witness values: those whose value is one, and the others.
struct SplitTerms {
  const u32 *one_bases;
  u32 ones;
  Terms others;

  template <class F>
  void add_to(BitSums<F> &sums, Device &device, const Affine<F> *bases, Arena scratch) const {
    sum_bases(device, bases, one_bases, ones, scratch, sums);
    msm(device, bases, others, scratch, sums);
  }
};

// Witness values on the device, told apart as zeros, ones and others. The others are overwritten
// with their SignedScalar. Results stay in what each call took of the scratch.
class SplitValues {
 public:
  // What this and one query take, at most.
  static constexpr size_t kBytesPerValue = 9;

  SplitValues(Device &device, Fr *values, u32 count, Arena &scratch);

  // The first value that is not below the modulus, or kNoFault.
  u64 fault() const { return fault_; }

  SplitTerms terms_of(QueryDensity density, Arena &scratch) const;

 private:
  Device &device_;
  const SignedScalar *scalars_;
  u32 words_;
  KindMasks *masks_;
  u64 fault_;
};

}  // namespace g16
