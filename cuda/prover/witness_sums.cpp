#include "prover/witness_sums.hpp"

#include "algorithms/split_values.hpp"

namespace g16 {
namespace {

SplitValues split(Device &device, const std::vector<Partition *> &run, Range words,
                  const SliceArea &area, Arena &scratch) {
  size_t count = 0;
  for (const Partition *partition : run) count += partition->witness.values_in(words);
  const Witness &first = run.front()->witness;
  // The values of a packed witness are checked when its rows are evaluated.
  if (first.packed()) {
    const KindMasks masks{area.ones, area.others, u32(words.size()), u32(run.size())};
    return {device, masks, area.values, u32(count), scratch};
  }
  SplitValues values(device, area.values, u32(count), scratch);
  if (values.fault() == kNoFault) return values;
  throw first.unreduced(first.name_of(words.begin * 64 + values.fault()));
}

}  // namespace

WitnessSums::WitnessSums(Lease &lease, Uploads &uploads, std::vector<Partition *> partitions,
                         const std::vector<Slice> &slices, Arena &scratch)
    : lease_(lease),
      uploads_(uploads),
      plan_(lease.placement().plan),
      partitions_(std::move(partitions)),
      most_(plan_.slice_for(partitions_.size())),
      slices_(slices) {
  if (partitions_.empty()) return;
  Arena inbox = lease.placement().arena(plan_.witness);
  Arena &room = plan_.witness_first ? inbox : scratch;
  const size_t words = most_.witness_words;
  const size_t masks = partitions_[0]->witness.packed() ? most_.witnesses * words : 0;
  while (areas_.size() < lesser(steps(), size_t(2))) {
    areas_.push_back({room.take<Fr>(most_.values), room.take<u64>(words), room.take<u64>(words),
                      room.take<u64>(masks), room.take<u64>(masks)});
  }
  for (const Query query : kWitnessQueries) {
    if (query == kB1 && partitions_[0]->proof.is_blinded_afterwards) continue;
    std::vector<u8 *> area;
    const size_t bytes = most_.points[query] * point_bytes(query);
    if (!plan_.resident[query]) area.push_back(scratch.take<u8>(bytes));
    streams_[query].emplace(lease, uploads, query, area, scratch);
  }
}

void WitnessSums::request_first_slice() {
  if (steps() == 0 || arrived_.valid()) return;
  request_witnesses(0);
  for (const Query query : kWitnessQueries) {
    if (streams_[query]) streams_[query]->request(slices_[0].bases[query]);
  }
}

void WitnessSums::catch_up(double share, Arena scratch) {
  while (steps_done_ < size_t(share * steps() + 0.5)) add_step(steps_done_++, scratch);
}

std::vector<Partition *> WitnessSums::run_of(size_t step) const {
  const size_t first = step % runs() * most_.witnesses;
  const size_t end = lesser(first + most_.witnesses, partitions_.size());
  return {partitions_.begin() + first, partitions_.begin() + end};
}

void WitnessSums::request_witnesses(size_t step) {
  arrived_ = uploads_.request(
      [run = run_of(step), words = slice_of(step).words, whole = areas_[step % 2]](Device &device) {
        run.front()->witness.upload_densities(device, words, whole);
        SliceArea area = whole;
        for (const Partition *partition : run)
          area = partition->witness.upload(device, words, area);
      });
}

void WitnessSums::add_step(size_t step, Arena scratch) {
  Device &device = lease_.device();
  const std::vector<Partition *> run = run_of(step);
  const Range words = slice_of(step).words;
  const SliceArea &area = areas_[step % 2];
  const size_t next = step + 1;
  const auto timed = [&](const char *name, const auto &work) {
    const double seconds = lease_.seconds_for(name, work);
    for (Partition *partition : run) partition->proof.timings.witness_msm += seconds / run.size();
  };

  uploads_.await(arrived_);
  if (next < steps()) request_witnesses(next);
  std::optional<SplitValues> values;
  timed("split the witness", [&] { values.emplace(split(device, run, words, area, scratch)); });

  const auto add = [&](Query query, QueryDensity density, auto PendingProof::*sum) {
    using F = typename std::remove_reference_t<decltype(run[0]->proof.*sum)>::Field;
    std::optional<BaseStream> &stream = streams_[query];
    if (!stream) return;
    if (step % runs() == 0) bases_[query] = stream->next();
    SumList<F> sums;
    for (Partition *partition : run) sums.push_back(&(partition->proof.*sum));
    timed("sum over the witness", [&] {
      Arena rest = scratch;
      const SplitTerms terms = values->terms_of(density, rest);
      terms.add_to(sums, device, reinterpret_cast<const Affine<F> *>(bases_[query]), rest);
    });
    if (next == steps()) return stream->end_pass();
    if (next % runs() == 0) stream->request(slice_of(next).bases[query]);
  };
  const size_t input_words = lease_.shape().input_words_of(words).size();
  add(kL, {nullptr, u32(plan_.prepared ? 0 : input_words)}, &PendingProof::h_and_l);
  add(kA, {area.a_density, 0}, &PendingProof::a);
  add(kB1, {area.b_density, 0}, &PendingProof::b_g1);
  add(kB2, {area.b_density, 0}, &PendingProof::b_g2);
}

void sum_witnesses_apart(Lease &lease, Uploads &uploads, std::vector<Partition *> partitions,
                         const std::vector<Slice> &slices) {
  lease.enter_kernels();  // until then the room may be another proof's
  Arena scratch = lease.placement().arena(lease.placement().plan.sums_apart);
  WitnessSums sums(lease, uploads, std::move(partitions), slices, scratch);
  sums.request_first_slice();
  sums.catch_up(1, scratch);
}

}  // namespace g16
