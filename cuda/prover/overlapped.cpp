#include "prover/proof_steps.hpp"

namespace g16 {

void prove_overlapped(Turn &turn, ProofTask &task) {
  const g16_assignment &assignment = task.witness.assignment();
  const size_t n = turn.shape().domain();
  const Range words{0, turn.shape().witness_words()};
  const PerQuery<const u8 *> &bases = turn.stage().bases;

  Arena scratch = turn.stage().arena();
  RowVectors rows{scratch.take<Fr>(n), scratch.take<Fr>(n), scratch.take<Fr>(n), {}};
  const WitnessBuffers witness = WitnessBuffers::take(scratch, words.size());
  SignedScalar *const h = scratch.take<SignedScalar>(n);

  Uploads uploads(turn.device());
  std::future<void> ready[] = {uploads.rows(task, rows.a, assignment.a),
                               uploads.rows(task, rows.b, assignment.b),
                               uploads.rows(task, rows.c, assignment.c)};
  std::future<void> witness_ready = uploads.witness(task, words, witness);
  rows.await = [&](int which) { turn.await(ready[which]), turn.enter_kernels(); };

  compute_h(turn, task, rows, h, scratch);
  turn.await(witness_ready);
  const WitnessSums sums(turn, task, words, witness, scratch);
  for (const Query query : kWitnessQueries) sums.add(query, bases[query]);
  turn.free_inbox();
  sum_over_h(turn, task, bases[kH], h, n - 1, scratch, [](double) {});
  mark_summed(turn, task);
}

}  // namespace g16
