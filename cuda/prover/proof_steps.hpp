// The steps that both forms of a proof are made of. Each adds its time to the task's.
#pragma once

#include "algorithms/quotient.hpp"
#include "algorithms/split_values.hpp"
#include "prover/device_work.hpp"
#include "support/serial_worker.hpp"

namespace g16 {

// Uploads that run in order, beside the kernels.
class Uploads {
 public:
  explicit Uploads(Device &device) : device_(device) {}

  std::future<void> bytes(Partition &task, void *target, const void *source, size_t count);
  std::future<void> rows(Partition &task, Fr *target, const g16_scalar *source);
  std::future<void> witness(Partition &task, Range words, const WitnessBuffers &buffers);
  std::future<void> submit(Partition &task, std::function<void()> copy);

 private:
  Device &device_;
  SerialWorker worker_;
};

// Where a, b and c go on the device. `await` is told 0, 1 and 2 in turn, each when the vector
// before is used up, and returns once that vector is there and kernels may be run.
struct RowVectors {
  Fr *a, *b, *c;
  std::function<void(int)> await;
};

void compute_h(Lease &lease, Partition &task, const RowVectors &rows, SignedScalar *h,
               Arena scratch);

// Tells `after_step` the share that is done, while the scratch is free.
void sum_over_h(Lease &lease, Partition &task, const u8 *bases, const SignedScalar *h, size_t count,
                Arena scratch, const std::function<void(double)> &after_step);

// The sums over some words of a witness that are on the device.
class WitnessSums {
 public:
  WitnessSums(Lease &lease, Partition &task, Range words, const WitnessBuffers &buffers,
              Arena scratch);

  // `bases` are the device's, and begin at the first of these words.
  void add(Query query, const u8 *bases) const;

 private:
  Lease &lease_;
  PendingProof &proof_;
  PerQuery<QueryDensity> densities_;
  Arena scratch_;
  std::optional<SplitValues> values_;
};

void mark_summed(Lease &lease, Partition &task);

}  // namespace g16
