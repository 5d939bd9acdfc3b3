#include "prover/sums.hpp"

#include "algorithms/msm_plan.hpp"
#include "algorithms/split_values.hpp"
#include "witness/evaluation.hpp"

namespace g16 {

Sums::Sums(Lease &lease, Uploads &uploads, std::vector<Partition *> witnesses,
           const std::vector<Slice> &slices)
    : lease_(lease),
      uploads_(uploads),
      plan_(lease.placement().plan),
      witnesses_(std::move(witnesses)),
      slices_(slices),
      scratch_(lease.placement().arena(plan_.sums)) {
  Arena inbox = lease.placement().arena(plan_.witness);
  Arena &room = plan_.witness_first ? inbox : scratch_;
  const size_t words = plan_.slice.witness_words, packed_bytes = plan_.slice.packed_bytes;
  while (areas_.size() < lesser(steps(), size_t(2))) {
    Fr *values = packed_bytes > 0 && !areas_.empty() ? areas_[0].values : room.take<Fr>(64 * words);
    areas_.push_back(
        {values, room.take<u64>(words), room.take<u64>(words), room.split_off(packed_bytes)});
  }
  for (const Query query : kQueries) {
    if (plan_.resident[query]) continue;
    bases_[query].area = scratch_.take<u8>(plan_.slice.points[query] * point_bytes(query));
  }
}

void Sums::request_first_slice() {
  request_witness(0);
  for (const Query query : kWitnessQueries) request_bases(query, slices_[0].bases[query]);
}

void Sums::add_h_and_witnesses(const SignedScalar *h, PendingProof &proof) {
  Device &device = lease_.device();
  const size_t total = lease_.shape().points[kH];
  const size_t piece = plan_.resident[kH] ? total : plan_.slice.points[kH];
  const auto piece_from = [&](size_t begin) { return Range{begin, lesser(begin + piece, total)}; };
  request_bases(kH, piece_from(0));
  if (steps_done_ < steps()) request_first_slice();
  for (Range range = piece_from(0); range.size() > 0; range = piece_from(range.end)) {
    const Affine<Fp> *const bases = await_bases<Fp>(kH);
    const std::vector<ListDigits> parts =
        plan_msm({h + range.begin, nullptr, nullptr, u32(range.size())}, sizeof(Xyzz<Fp>),
                 scratch_.left(), device.tuning());
    for (size_t done = 1; done <= parts.size(); done++) {
      proof.timings.h_msm += lease_.seconds_for("sum over h", [&] {
        add_msm_step(device, bases, parts[done - 1], scratch_, proof.h_and_l);
      });
      if (piece == total) catch_up(double(done) / parts.size());
    }
    request_bases(kH, piece_from(range.end));
    catch_up(double(range.end) / total);
  }
  catch_up(1);
}

void Sums::request_bases(Query query, Range range) {
  Bases &bases = bases_[query];
  const u8 *source = lease_.placement().bases[query] + range.begin * point_bytes(query);
  bases.first = bases.area ? bases.area : source;
  if (!bases.area || range.size() == 0) return;
  bases.ready = uploads_.request_bytes(bases.area, source, range.size() * point_bytes(query));
}

void Sums::request_witness(size_t step) {
  next_window_ = uploads_.request(
      [&witness = partition_of(step).witness, words = slice_of(step).words,
       area = areas_[step % 2]](Device &device) { return witness.upload(device, words, area); });
}

template <class F>
const Affine<F> *Sums::await_bases(Query query) {
  if (bases_[query].ready.valid()) uploads_.await(bases_[query].ready);
  return reinterpret_cast<const Affine<F> *>(bases_[query].first);
}

void Sums::catch_up(double share) {
  while (steps_done_ < size_t(share * steps() + 0.5)) add_step(steps_done_++);
}

void Sums::add_step(size_t step) {
  Device &device = lease_.device();
  const Witness &witness = partition_of(step).witness;
  PendingProof &proof = partition_of(step).proof;
  const Range words = slice_of(step).words;
  const SliceArea &area = areas_[step % 2];
  const size_t next = step + 1;

  const std::optional<WitnessView> packed = uploads_.await(next_window_);
  if (next < steps()) request_witness(next);
  Arena scratch = scratch_;
  std::optional<SplitValues> values;
  proof.timings.witness_msm += lease_.seconds_for("split the witness", [&] {
    if (packed) expand_witness(device, *packed, words.begin, words.size(), area.values);
    values.emplace(device, area.values, witness.value_count(words), scratch);
  });
  if (values->fault() != kNoFault) {
    throw witness.unreduced(witness.name_of(words.begin * 64 + values->fault()));
  }

  const auto add = [&](Query query, QueryDensity density, auto &sum, const auto *bases) {
    proof.timings.witness_msm += lease_.seconds_for("sum over the witness", [&] {
      Arena rest = scratch;
      const SplitTerms terms = values->terms_of(density, rest);
      terms.add_to(sum, device, bases, rest);
    });
    if (next < steps() && &slice_of(next) != &slice_of(step)) {
      request_bases(query, slice_of(next).bases[query]);
    }
  };
  const u32 first_aux_word = u32(greater(lease_.shape().input_words(), words.begin) - words.begin);
  add(kL, {nullptr, first_aux_word}, proof.h_and_l, await_bases<Fp>(kL));
  add(kA, {area.a_density, 0}, proof.a, await_bases<Fp>(kA));
  add(kB1, {area.b_density, 0}, proof.b_g1, await_bases<Fp>(kB1));
  add(kB2, {area.b_density, 0}, proof.b_g2, await_bases<Fp2>(kB2));
}

}  // namespace g16
