#pragma once

#include "prover/partition.hpp"
#include "sharing/uploads.hpp"

namespace g16 {

// One proof's sum over h, and the sums of any number of witnesses over L, A and B.
//
// Witnesses, and bases that are not resident, pass through the device in slices. Each streamed
// query has one staging area, which is refilled as soon as it is used up, while the other queries
// have their turns. A step is one witness's share of one slice.
class Sums {
 public:
  // Touches no device memory yet.
  Sums(Lease &lease, Uploads &uploads, std::vector<Partition *> witnesses,
       const std::vector<Slice> &slices);

  // For a plan that sums the witness first.
  void request_first_slice();
  void await_first_slice() { uploads_.await(next_window_); }
  void add_witnesses() { catch_up(1); }

  // Spreads the steps that are left evenly over the sum over h, so that the bus, which bounds the
  // former, is busy while the multiplier works on the latter.
  void add_h_and_witnesses(const SignedScalar *h, PendingProof &proof);

 private:
  struct Bases {
    u8 *area;  // null if resident
    const u8 *first;
    std::shared_future<void> ready;
  };

  size_t steps() const { return slices_.size() * witnesses_.size(); }
  Partition &partition_of(size_t step) const { return *witnesses_[step % witnesses_.size()]; }
  const Slice &slice_of(size_t step) const { return slices_[step / witnesses_.size()]; }

  void request_bases(Query query, Range range);
  void request_witness(size_t step);
  template <class F>
  const Affine<F> *await_bases(Query query);
  void catch_up(double share);
  void add_step(size_t step);

  Lease &lease_;
  Uploads &uploads_;
  const Plan &plan_;
  const std::vector<Partition *> witnesses_;
  const std::vector<Slice> &slices_;
  Arena scratch_;
  std::vector<SliceArea> areas_;  // one is filled while the other is summed
  std::shared_future<std::optional<WitnessView>> next_window_;
  PerQuery<Bases> bases_{};
  size_t steps_done_ = 0;
};

}  // namespace g16
