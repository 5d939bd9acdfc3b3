#include "prover/streamed_sums.hpp"

#include "prover/proof_steps.hpp"
#include "witness/evaluation.hpp"

namespace g16 {
namespace {

// Each streamed query has one staging area, which is refilled as soon as it is used up, while the
// other queries have their turns.
class Streamer {
 public:
  Streamer(Lease &lease, Partition &h_task, const SlicedWitnesses &witnesses, size_t slice_count,
           Arena room)
      : lease_(lease),
        h_task_(h_task),
        witnesses_(witnesses),
        most_(lease.shape(), slice_count),
        scratch_(room),
        uploads_(lease.device()) {
    for (size_t side = 0; side < lesser(steps(), witness_areas_.size()); side++) {
      witness_areas_[side] = WitnessBuffers::take(scratch_, most_.witness_words);
    }
    for (const Query query : kQueries) {
      if (lease.placement().plan.resident[query]) continue;
      bases_[query].area = scratch_.take<u8>(most_.points[query] * point_bytes(query));
    }
  }

  void run(const SignedScalar *h) {
    const size_t total = lease_.shape().points[kH];
    const size_t piece = lease_.placement().plan.resident[kH] ? total : most_.points[kH];
    const auto piece_from = [&](size_t begin) {
      return Range{begin, lesser(begin + piece, total)};
    };
    request_bases(kH, piece_from(0));
    if (!witnesses_.tasks.empty()) {
      request_witness(0);
      for (const Query query : kWitnessQueries)
        request_bases(query, witnesses_.slices[0].bases[query]);
    }
    for (Range range = piece_from(0); range.size() > 0; range = piece_from(range.end)) {
      sum_over_h(lease_, h_task_, await_bases(kH), h + range.begin, range.size(), scratch_,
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
    const u8 *source = lease_.placement().bases[query] + range.begin * point_bytes(query);
    bases.first = bases.area ? bases.area : source;
    if (!bases.area || range.size() == 0) return;
    bases.ready = uploads_.bytes(h_task_, bases.area, source, range.size() * point_bytes(query));
  }

  const u8 *await_bases(Query query) {
    lease_.await(bases_[query].ready);
    return bases_[query].first;
  }

  // A step is one task's share of one slice.
  size_t steps() const { return witnesses_.slices.size() * witnesses_.tasks.size(); }
  Partition &task_of(size_t step) const {
    return *witnesses_.tasks[step % witnesses_.tasks.size()];
  }
  const Slice &slice_of(size_t step) const {
    return witnesses_.slices[step / witnesses_.tasks.size()];
  }

  void request_witness(size_t step) {
    witness_ready_ =
        uploads_.witness(task_of(step), slice_of(step).words, witness_areas_[step % 2]);
  }

  void expand(Range words, const WitnessBuffers &area) {
    h_task_.proof.timings.witness_msm += lease_.seconds_for("expand the witness", [&] {
      expand_witness(lease_.device(), *witnesses_.packed, words.begin, words.size(), area.values);
    });
  }

  void catch_up(double share) {
    for (; steps_done_ < size_t(share * steps() + 0.5); steps_done_++) {
      const size_t step = steps_done_, next = step + 1;
      lease_.await(witness_ready_);
      if (next < steps()) request_witness(next);
      if (witnesses_.packed) expand(slice_of(step).words, witness_areas_[step % 2]);
      const WitnessSums sums(lease_, task_of(step), slice_of(step).words, witness_areas_[step % 2],
                             scratch_);
      for (const Query query : kWitnessQueries) {
        sums.add(query, await_bases(query));
        if (next < steps() && &slice_of(next) != &slice_of(step)) {
          request_bases(query, slice_of(next).bases[query]);
        }
      }
    }
  }

  Lease &lease_;
  Partition &h_task_;
  const SlicedWitnesses &witnesses_;
  const SliceSize most_;
  Arena scratch_;
  std::array<WitnessBuffers, 2> witness_areas_{};
  std::future<void> witness_ready_;
  PerQuery<Bases> bases_{};
  size_t steps_done_ = 0;
  Uploads uploads_;
};

}  // namespace

void sum_in_slices(Lease &lease, Partition &task, const SignedScalar *h,
                   const SlicedWitnesses &witnesses, size_t slice_count, Arena room) {
  Streamer(lease, task, witnesses, slice_count, room).run(h);
}

}  // namespace g16
