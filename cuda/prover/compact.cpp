#include "prover/proof_steps.hpp"
#include "prover/streamed_sums.hpp"

namespace g16 {

void prove_compact(Lease &lease, const std::vector<Partition *> &tasks,
                   const std::vector<Slice> &slices) {
  const size_t n = lease.shape().domain();
  Arena after_h = lease.placement().arena();
  Fr *const first_vector = after_h.take<Fr>(n);
  Arena scratch = after_h;
  Fr *const second_vector = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(first_vector);

  // Only one h fits at a time. The first task's pass does every task's sums over its witness.
  SlicedWitnesses witnesses{tasks, slices, nullptr};
  Uploads uploads(lease.device());
  for (Partition *task : tasks) {
    const g16_assignment &assignment = task->witness.assignment();
    std::future<void> ready[3] = {uploads.rows(*task, first_vector, assignment.a),
                                  uploads.rows(*task, second_vector, assignment.b)};
    const auto await = [&](int which) {
      if (which == 2) ready[2] = uploads.rows(*task, second_vector, assignment.c);
      lease.await(ready[which]);
      lease.enter_kernels();
    };
    compute_h(lease, *task, {first_vector, second_vector, second_vector, await}, h, scratch);
    sum_in_slices(lease, *task, h, witnesses, lease.placement().plan.slices, after_h);
    witnesses.tasks.clear();
    mark_summed(lease, *task);
  }
}

}  // namespace g16
