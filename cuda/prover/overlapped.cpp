#include "prover/proof_steps.hpp"

namespace g16 {

void prove_overlapped(Lease &lease, Partition &task) {
  const g16_assignment &assignment = task.witness.assignment();
  const size_t n = lease.shape().domain();
  const Range words{0, lease.shape().witness_words()};
  const PerQuery<const u8 *> &bases = lease.placement().bases;

  Arena scratch = lease.placement().arena();
  const WitnessBuffers witness = WitnessBuffers::take(scratch, words.size());
  Fr *const a = scratch.take<Fr>(n), *const b = scratch.take<Fr>(n), *const c = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(c);

  Uploads uploads(lease.device());
  std::future<void> witness_ready = uploads.witness(task, words, witness);
  std::future<void> ready[3] = {uploads.rows(task, a, assignment.a),
                                uploads.rows(task, b, assignment.b)};
  lease.await(witness_ready);
  lease.enter_kernels();
  ready[2] = uploads.rows(task, c, assignment.c);  // until now the proof before had its h there

  const WitnessSums sums(lease, task, words, witness, scratch);
  for (const Query query : kWitnessQueries) sums.add(query, bases[query]);
  compute_h(lease, task, {a, b, c, [&](int which) { lease.await(ready[which]); }}, h, scratch);
  lease.free_inbox();
  sum_over_h(lease, task, bases[kH], h, n - 1, scratch, [](double) {});
  mark_summed(lease, task);
}

}  // namespace g16
