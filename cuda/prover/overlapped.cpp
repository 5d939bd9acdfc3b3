#include "prover/proof_steps.hpp"

namespace g16 {

void prove_overlapped(Turn turn, ProofTask &task) {
  Device &device = turn.station.device();
  const g16_assignment &assignment = task.witness.assignment();
  const size_t n = turn.shape.domain();
  const Range words{0, turn.shape.witness_words()};

  Arena scratch = turn.stage.arena();
  RowVectors rows{scratch.take<Fr>(n), scratch.take<Fr>(n), scratch.take<Fr>(n), {}, {}, {}};
  const WitnessBuffers witness = WitnessBuffers::take(scratch, words.size());
  SignedScalar *const h = scratch.take<SignedScalar>(n);

  Uploads uploads(device);
  rows.a_ready = uploads.rows(task, rows.a, assignment.a);
  rows.b_ready = uploads.rows(task, rows.b, assignment.b);
  std::future<void> c_ready = uploads.rows(task, rows.c, assignment.c);
  std::future<void> witness_ready = uploads.witness(task, words, witness);
  rows.await_c = [&] { c_ready.get(); };

  rows.a_ready.wait();
  const KernelRegion region(turn, task);
  compute_h(turn, task, rows, h, scratch);
  witness_ready.get();
  sum_over_witness(turn, task, words, witness, turn.stage.bases, scratch);
  turn.inbox.unlock();
  sum_over_h(device, task, turn.stage.bases[kH], h, n - 1, scratch);
  device.report_profile();
}

}  // namespace g16
