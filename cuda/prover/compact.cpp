#include "prover/proof_steps.hpp"
#include "prover/streamed_sums.hpp"

namespace g16 {

void prove_compact(Turn &turn, const std::vector<ProofTask *> &tasks,
                   const std::vector<Slice> &slices) {
  const size_t n = turn.shape().domain();
  Arena after_h = turn.stage().arena();
  Fr *const first_vector = after_h.take<Fr>(n);
  Arena scratch = after_h;
  Fr *const second_vector = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(first_vector);

  // Only one h fits at a time. The first task's pass does every task's sums over its witness.
  SlicedWitnesses witnesses{tasks, slices, nullptr};
  Uploads uploads(turn.device());
  for (ProofTask *task : tasks) {
    const g16_assignment &assignment = task->witness.assignment();
    std::future<void> ready[3] = {uploads.rows(*task, first_vector, assignment.a),
                                  uploads.rows(*task, second_vector, assignment.b)};
    const auto await = [&](int which) {
      if (which == 2) ready[2] = uploads.rows(*task, second_vector, assignment.c);
      turn.await(ready[which]);
      turn.enter_kernels();
    };
    compute_h(turn, *task, {first_vector, second_vector, second_vector, await}, h, scratch);
    sum_in_slices(turn, *task, h, witnesses, turn.stage().plan.slices, after_h);
    witnesses.tasks.clear();
    mark_summed(turn, *task);
  }
}

}  // namespace g16
