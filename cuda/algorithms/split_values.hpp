#pragma once

#include "algorithms/msm.hpp"

namespace g16 {

// The terms of one query over the values of some witnesses: the ones, and the others.
struct SplitTerms {
  Ones ones;
  Terms others;

  // Takes a sum for each witness.
  template <class F>
  void add_to(const SumList<F> &sums, Device &device, const Affine<F> *bases, Arena scratch) const {
    sum_ones(device, bases, ones, scratch, sums);
    msm(device, bases, others, scratch, sums);
  }
};

// Values on the device, told apart as zeros, ones and others. The others are overwritten with their
// SignedScalar. Results stay in what each call took of the scratch.
class SplitValues {
 public:
  // What this and one query take at most, beside the scratch of an MSM.
  static size_t scratch_bytes(size_t words, size_t witnesses, size_t others);

  // For a vector of every value.
  SplitValues(Device &device, Fr *values, u32 count, Arena &scratch);

  // For packed witnesses, with the other values of one after those of another.
  SplitValues(Device &device, KindMasks masks, Fr *others, u32 count, Arena &scratch);

  // Of a vector, the first value that is not below the modulus, or kNoFault.
  u64 fault() const { return fault_; }

  SplitTerms terms_of(QueryDensity density, Arena &scratch) const;

 private:
  const u32 *count_terms(QueryDensity density, Arena &scratch) const;

  Device &device_;
  const SignedScalar *scalars_;
  KindMasks masks_;
  const u32 *ranks_ = nullptr;
  u64 fault_ = kNoFault;
};

}  // namespace g16
