#include "prover/proof_steps.hpp"

namespace g16 {
namespace {

// Spreads the witnesses' slices evenly over one sum over h, so that the bus, which bounds the
// former, is busy while the multiplier works on the latter. Each streamed query has one staging
// area, which is refilled as soon as it is used up, while the other queries have their turns.
class Streamer {
 public:
  Streamer(Turn &turn, ProofTask &h_task, std::vector<ProofTask *> witness_tasks,
           const std::vector<Slice> &slices, Arena room)
      : turn_(turn),
        h_task_(h_task),
        witness_tasks_(std::move(witness_tasks)),
        slices_(slices),
        most_(turn.shape(), turn.stage().plan.slices),
        scratch_(room),
        uploads_(turn.device()) {
    for (WitnessBuffers &area : witness_areas_) {
      area = WitnessBuffers::take(scratch_, most_.witness_words);
    }
    for (const Query query : kQueries) {
      if (turn.stage().plan.resident[query]) continue;
      bases_[query].area = scratch_.take<u8>(most_.points[query] * point_bytes(query));
    }
  }

  void run(const SignedScalar *h) {
    const size_t total = turn_.shape().points[kH];
    const size_t piece = turn_.stage().plan.resident[kH] ? total : most_.points[kH];
    const auto piece_from = [&](size_t begin) {
      return Range{begin, lesser(begin + piece, total)};
    };
    request_bases(kH, piece_from(0));
    if (!witness_tasks_.empty()) {
      request_witness(0);
      for (const Query query : kWitnessQueries) request_bases(query, slices_[0].bases[query]);
    }
    for (Range range = piece_from(0); range.size() > 0; range = piece_from(range.end)) {
      sum_over_h(turn_, h_task_, await_bases(kH), h + range.begin, range.size(), scratch_,
                 [&](double done) {
                   if (done == 1) request_bases(kH, piece_from(range.end));
                   if (done == 1 || piece == total)
                     catch_up((range.begin + done * range.size()) / total);
                 });
    }
    catch_up(1);
  }

 private:
  struct Bases {
    u8 *area;  // null if resident
    const u8 *first;
    std::future<void> ready;
  };

  void request_bases(Query query, Range range) {
    Bases &bases = bases_[query];
    const u8 *source = turn_.stage().bases[query] + range.begin * point_bytes(query);
    bases.first = bases.area ? bases.area : source;
    if (!bases.area || range.size() == 0) return;
    bases.ready = uploads_.bytes(h_task_, bases.area, source, range.size() * point_bytes(query));
  }

  const u8 *await_bases(Query query) {
    turn_.await(bases_[query].ready);
    return bases_[query].first;
  }

  // A step is one task's share of one slice.
  size_t steps() const { return slices_.size() * witness_tasks_.size(); }
  ProofTask &task_of(size_t step) const { return *witness_tasks_[step % witness_tasks_.size()]; }
  const Slice &slice_of(size_t step) const { return slices_[step / witness_tasks_.size()]; }

  void request_witness(size_t step) {
    witness_ready_ =
        uploads_.witness(task_of(step), slice_of(step).words, witness_areas_[step % 2]);
  }

  void catch_up(double share) {
    for (; steps_done_ < size_t(share * steps() + 0.5); steps_done_++) {
      const size_t step = steps_done_, next = step + 1;
      turn_.await(witness_ready_);
      if (next < steps()) request_witness(next);
      const WitnessSums sums(turn_, task_of(step), slice_of(step).words, witness_areas_[step % 2],
                             scratch_);
      for (const Query query : kWitnessQueries) {
        sums.add(query, await_bases(query));
        if (next < steps() && &slice_of(next) != &slice_of(step)) {
          request_bases(query, slice_of(next).bases[query]);
        }
      }
    }
  }

  Turn &turn_;
  ProofTask &h_task_;
  const std::vector<ProofTask *> witness_tasks_;
  const std::vector<Slice> &slices_;
  const SliceSize most_;
  Arena scratch_;
  std::array<WitnessBuffers, 2> witness_areas_{};
  std::future<void> witness_ready_;
  PerQuery<Bases> bases_{};
  size_t steps_done_ = 0;
  Uploads uploads_;
};

}  // namespace

void prove_compact(Turn &turn, const std::vector<ProofTask *> &tasks,
                   const std::vector<Slice> &slices) {
  const size_t n = turn.shape().domain();
  Arena after_h = turn.stage().arena();
  Fr *const first_vector = after_h.take<Fr>(n);
  Arena scratch = after_h;
  Fr *const second_vector = scratch.take<Fr>(n);
  SignedScalar *const h = reinterpret_cast<SignedScalar *>(first_vector);

  Uploads uploads(turn.device());
  for (ProofTask *task : tasks) {
    const g16_assignment &assignment = task->witness.assignment();
    RowVectors rows{first_vector, second_vector, second_vector, {}, {}, {}};
    rows.a_ready = uploads.rows(*task, rows.a, assignment.a);
    rows.b_ready = uploads.rows(*task, rows.b, assignment.b);
    rows.request_c = [&] { return uploads.rows(*task, rows.c, assignment.c); };
    compute_h(turn, *task, rows, h, scratch);

    // Only one h fits at a time. The first task's pass does every task's sums over its witness.
    const bool is_first = task == tasks.front();
    Streamer(turn, *task, is_first ? tasks : std::vector<ProofTask *>(), slices, after_h).run(h);
    mark_summed(turn, *task);
  }
}

}  // namespace g16
