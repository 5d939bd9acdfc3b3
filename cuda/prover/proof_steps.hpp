// The steps that both forms of a proof are made of. Each adds its time to the task's.
#pragma once

#include "algorithms/quotient.hpp"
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

// The caller's mutex and the station's queue.
class KernelRegion {
 public:
  KernelRegion(Turn &turn, ProofTask &task);

 private:
  Stopwatch waited_;
  std::lock_guard<SharedTurn> callers_mutex_;
  Station::QueueTurn queue_;
};

// Where a, b and c go on the device. `await_c` is called once b is used up.
struct RowVectors {
  Fr *a, *b, *c;
  std::future<void> a_ready, b_ready;
  std::function<void()> await_c;
};

void compute_h(const Turn &turn, ProofTask &task, RowVectors &rows, SignedScalar *h, Arena scratch);

void sum_over_h(Device &device, ProofTask &task, const u8 *bases, const SignedScalar *h,
                size_t count, Arena scratch);

// `bases` are the device's, and begin at the slice's first.
void sum_over_witness(const Turn &turn, ProofTask &task, Range words, const WitnessBuffers &buffers,
                      const PerQuery<const u8 *> &bases, Arena scratch);

}  // namespace g16
