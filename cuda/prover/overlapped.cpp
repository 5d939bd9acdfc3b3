#include "prover/proof_steps.hpp"

namespace g16 {

void prove_overlapped(Turn &turn, ProofTask &task) {
  const g16_assignment &assignment = task.witness.assignment();
  const size_t n = turn.shape().domain();
  const Range words{0, turn.shape().witness_words()};
  const PerQuery<const u8 *> &bases = turn.stage().bases;

  Arena scratch = turn.stage().arena();
  const WitnessBuffers witness = WitnessBuffers::take(scratch, words.size());
  Fr *const a = scratch.take<Fr>(n), *const b = scratch.take<Fr>(n), *const c = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(c);

  Uploads uploads(turn.device());
  std::future<void> witness_ready = uploads.witness(task, words, witness);
  std::future<void> ready[3] = {uploads.rows(task, a, assignment.a),
                                uploads.rows(task, b, assignment.b)};
  turn.await(witness_ready);
  turn.enter_kernels();
  ready[2] = uploads.rows(task, c, assignment.c);  // until now the proof before had its h there

  const WitnessSums sums(turn, task, words, witness, scratch);
  for (const Query query : kWitnessQueries) sums.add(query, bases[query]);
  compute_h(turn, task, {a, b, c, [&](int which) { turn.await(ready[which]); }}, h, scratch);
  turn.free_inbox();
  sum_over_h(turn, task, bases[kH], h, n - 1, scratch, [](double) {});
  mark_summed(turn, task);
}

}  // namespace g16
