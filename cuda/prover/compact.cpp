#include "prover/proof_steps.hpp"

namespace g16 {
namespace {

// One task's share of a slice: its part of the sum over h, or of the sums over its witness.
struct Step {
  ProofTask *task;
  const Slice *slice;
  bool over_h;
  bool over_witness;
  bool brings_witness_bases;  // the first task of a slice does, for all of them
};

// Runs steps through two staging areas, so that each one's uploads hide behind the step before.
class Streamer {
 public:
  Streamer(const Turn &turn, const SignedScalar *h, Arena room)
      : turn_(turn), h_(h), scratch_(room), uploads_(turn.station.device()) {
    const SliceSize most(turn.shape, turn.stage.plan.slices);
    for (int side = 0; side < 2; side++) {
      witness_areas_[side] = WitnessBuffers::take(scratch_, most.witness_words);
      for (const Query query : kQueries) {
        if (turn.stage.plan.resident[query]) continue;
        base_areas_[query][side] = scratch_.take<u8>(most.points[query] * point_bytes(query));
      }
    }
  }

  void run(const std::vector<Step> &steps) {
    Staged next = stage(steps.front(), {});
    for (size_t index = 0; index < steps.size(); index++) {
      Staged now = std::move(next);
      if (index + 1 < steps.size()) next = stage(steps[index + 1], now.bases);
      compute(steps[index], now);
    }
  }

 private:
  struct Staged {
    PerQuery<const u8 *> bases;
    WitnessBuffers witness;
    std::future<void> h_ready;
    std::vector<std::future<void>> witness_ready;
  };

  Staged stage(const Step &step, const PerQuery<const u8 *> &previous_bases) {
    Staged staged{previous_bases, {}, {}, {}};
    const auto bring = [&](Query query) {
      const Range range = step.slice->bases[query];
      const u8 *source = turn_.stage.bases[query] + range.begin * point_bytes(query);
      if (turn_.stage.plan.resident[query]) {
        staged.bases[query] = source;
        return std::future<void>();
      }
      std::swap(base_areas_[query][0], base_areas_[query][1]);
      u8 *const area = base_areas_[query][0];
      staged.bases[query] = area;
      return uploads_.bytes(*step.task, area, source, range.size() * point_bytes(query));
    };

    if (step.over_h) staged.h_ready = bring(kH);
    if (step.brings_witness_bases) {
      for (const Query query : {kL, kA, kB1, kB2}) staged.witness_ready.push_back(bring(query));
    }
    if (step.over_witness) {
      std::swap(witness_areas_[0], witness_areas_[1]);
      staged.witness = witness_areas_[0];
      staged.witness_ready.push_back(
          uploads_.witness(*step.task, step.slice->words, staged.witness));
    }
    return staged;
  }

  void compute(const Step &step, Staged &staged) {
    if (step.over_h) {
      if (staged.h_ready.valid()) staged.h_ready.get();
      const Range range = step.slice->bases[kH];
      sum_over_h(turn_.station.device(), *step.task, staged.bases[kH], h_ + range.begin,
                 range.size(), scratch_);
    }
    if (step.over_witness) {
      for (std::future<void> &ready : staged.witness_ready) {
        if (ready.valid()) ready.get();
      }
      sum_over_witness(turn_, *step.task, step.slice->words, staged.witness, staged.bases,
                       scratch_);
    }
  }

  const Turn &turn_;
  const SignedScalar *h_;
  Arena scratch_;
  std::array<WitnessBuffers, 2> witness_areas_{};
  PerQuery<std::array<u8 *, 2>> base_areas_{};
  Uploads uploads_;
};

// Only one h fits at a time. The first task's pass also does every task's sums over its witness.
std::vector<Step> steps_of(ProofTask *task, const std::vector<ProofTask *> &tasks,
                           const std::vector<Slice> &slices) {
  const bool first = task == tasks.front();
  std::vector<Step> steps;
  for (const Slice &slice : slices) {
    steps.push_back({task, &slice, true, first, first});
    for (size_t other = 1; first && other < tasks.size(); other++) {
      steps.push_back({tasks[other], &slice, false, true, false});
    }
  }
  return steps;
}

}  // namespace

void prove_compact(Turn turn, const std::vector<ProofTask *> &tasks,
                   const std::vector<Slice> &slices) {
  Device &device = turn.station.device();
  const size_t n = turn.shape.domain();
  Arena after_h = turn.stage.arena();
  Fr *const first_vector = after_h.take<Fr>(n);
  Arena scratch = after_h;
  Fr *const second_vector = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(first_vector);

  Uploads uploads(device);
  std::optional<KernelRegion> region;
  for (ProofTask *task : tasks) {
    const g16_assignment &assignment = task->witness.assignment();
    RowVectors rows{first_vector, second_vector, second_vector, {}, {}, {}};
    rows.a_ready = uploads.rows(*task, rows.a, assignment.a);
    rows.b_ready = uploads.rows(*task, rows.b, assignment.b);
    rows.await_c = [&] { uploads.rows(*task, rows.c, assignment.c).get(); };

    rows.a_ready.wait();
    if (!region) region.emplace(turn, *task);
    compute_h(turn, *task, rows, h, scratch);
    Streamer(turn, h, after_h).run(steps_of(task, tasks, slices));
  }
  device.report_profile();
}

}  // namespace g16
