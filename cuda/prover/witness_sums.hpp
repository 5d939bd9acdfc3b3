#pragma once

#include "prover/base_stream.hpp"
#include "prover/partition.hpp"

namespace g16 {

// The sums of any number of witnesses over L, A and B, in one pass over those bases.
//
// Witnesses, and bases that are not resident, go through the device in slices. Each streamed query
// has one area, which is refilled as soon as it is used up, while the other queries have their
// turns. A step is one slice of as many witnesses as the plan sums at once.
class WitnessSums {
 public:
  // Takes its areas from the scratch, and touches no device memory yet.
  WitnessSums(Lease &lease, Uploads &uploads, std::vector<Partition *> partitions,
              const std::vector<Slice> &slices, Arena &scratch);

  // Does nothing if it was requested already.
  void request_first_slice();
  void await_first_slice() { uploads_.await(arrived_); }

  // Until this share of the steps is done.
  void catch_up(double share, Arena scratch);

 private:
  size_t runs() const { return divide_up(partitions_.size(), most_.witnesses); }
  size_t steps() const { return slices_.size() * runs(); }
  const Slice &slice_of(size_t step) const { return slices_[step / runs()]; }
  std::vector<Partition *> run_of(size_t step) const;

  void request_witnesses(size_t step);
  void add_step(size_t step, Arena scratch);

  Lease &lease_;
  Uploads &uploads_;
  const Plan &plan_;
  const std::vector<Partition *> partitions_;
  const SliceSize &most_;
  const std::vector<Slice> &slices_;
  std::vector<SliceArea> areas_;  // one is filled while the other is summed
  std::shared_future<void> arrived_;
  PerQuery<std::optional<BaseStream>> streams_;  // of the queries that these proofs need
  PerQuery<const u8 *> bases_{};                 // of the slice at hand
  size_t steps_done_ = 0;
};

// All of the pass at once, for a plan that sums these witnesses first.
void sum_witnesses_apart(Lease &lease, Uploads &uploads, std::vector<Partition *> partitions,
                         const std::vector<Slice> &slices);

}  // namespace g16
