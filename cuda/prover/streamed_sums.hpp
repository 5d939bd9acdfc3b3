// The sums of a proof whose witness, and perhaps bases, pass through the device in slices.
#pragma once

#include "prover/device_work.hpp"

namespace g16 {

// The witnesses whose sums over L, A and B share one pass over the bases. There may be none.
struct SlicedWitnesses {
  std::vector<Partition *> tasks;
  const std::vector<Slice> &slices;
  const WitnessView *packed;  // if not null, the one task's values are already on the device
};

// Spreads the witnesses' slices evenly over one task's sum over h, so that the bus, which bounds
// the former, is busy while the multiplier works on the latter. `room` was cut into `slice_count`.
void sum_in_slices(Lease &lease, Partition &task, const SignedScalar *h,
                   const SlicedWitnesses &witnesses, size_t slice_count, Arena room);

}  // namespace g16
