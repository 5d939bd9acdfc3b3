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

  std::future<void> bytes(ProofTask &task, void *target, const void *source, size_t count);
  std::future<void> rows(ProofTask &task, Fr *target, const g16_scalar *source);
  std::future<void> witness(ProofTask &task, Range words, const WitnessBuffers &buffers);

 private:
  std::future<void> submit(ProofTask &task, std::function<void()> copy);

  Device &device_;
  SerialWorker worker_;
};

// Where a, b and c go on the device. `request_c` is called once b is used up.
struct RowVectors {
  Fr *a, *b, *c;
  std::future<void> a_ready, b_ready;
  std::function<std::future<void>()> request_c;
};

void compute_h(Turn &turn, ProofTask &task, RowVectors &rows, SignedScalar *h, Arena scratch);

// Tells `after_step` the share that is done, while the scratch is free.
void sum_over_h(Turn &turn, ProofTask &task, const u8 *bases, const SignedScalar *h, size_t count,
                Arena scratch, const std::function<void(double)> &after_step);

// The sums over some words of a witness that are on the device.
class WitnessSums {
 public:
  WitnessSums(Turn &turn, ProofTask &task, Range words, const WitnessBuffers &buffers,
              Arena scratch);

  // `bases` are the device's, and begin at the first of these words.
  void add(Query query, const u8 *bases) const;

 private:
  Turn &turn_;
  PendingProof &proof_;
  PerQuery<QueryDensity> densities_;
  Arena scratch_;
  std::optional<SplitValues> values_;
};

void mark_summed(Turn &turn, ProofTask &task);

}  // namespace g16
