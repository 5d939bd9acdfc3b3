#include "prover/sums.hpp"

#include "algorithms/msm_plan.hpp"
#include "algorithms/split_values.hpp"

namespace g16 {
namespace {

std::vector<u8 *> areas_for_h(const Placement &placement, Arena &scratch) {
  const Plan &plan = placement.plan;
  if (plan.resident[kH]) return {};
  const size_t second = lesser(plan.slice.points[kH], plan.points[kH] - plan.slice.points[kH]);
  return {placement.at<u8>(plan.first_piece), scratch.take<u8>(second * point_bytes(kH))};
}

}  // namespace

Sums::Sums(Lease &lease, Uploads &uploads, std::vector<Partition *> witnesses,
           const std::vector<Slice> &slices)
    : lease_(lease),
      plan_(lease.placement().plan),
      scratch_(lease.placement().arena(plan_.sums)),
      h_bases_(lease, uploads, kH, areas_for_h(lease.placement(), scratch_), scratch_),
      witnesses_(lease, uploads, std::move(witnesses), slices, scratch_) {}

void Sums::add_h_and_witnesses(Fr *h, PendingProof &proof) {
  request_pieces_below(1);
  witnesses_.request_first_slice();
  for (size_t number = 0; piece(number).size() > 0; number++) {
    request_pieces_below(number + 2);
    add_piece(h, piece(number), proof);
  }
  h_bases_.end_pass();
  add_witnesses();
}

Range Sums::piece(size_t number) const {
  const size_t size = plan_.slice.points[kH], total = plan_.points[kH];
  return {lesser(number * size, total), lesser((number + 1) * size, total)};
}

void Sums::request_pieces_below(size_t end) {
  while (pieces_requested_ < end) h_bases_.request(piece(pieces_requested_++));
}

void Sums::add_piece(Fr *h, Range range, PendingProof &proof) {
  Device &device = lease_.device();
  const auto *const bases = reinterpret_cast<const Affine<Fp> *>(h_bases_.next());
  const auto timed = [&](const auto &work) {
    proof.timings.h_msm += lease_.seconds_for("sum over h", work);
  };
  Arena scratch = scratch_;
  Terms terms{reinterpret_cast<SignedScalar *>(h + range.begin), nullptr, nullptr,
              u32(range.size())};
  if (plan_.prepared) {
    timed([&] {
      const SplitValues values(device, h + range.begin, terms.count, scratch);
      const SplitTerms split = values.terms_of({}, scratch);
      sum_ones(device, bases, split.ones, scratch, {&proof.h_and_l});
      terms = split.others;
    });
  }
  const auto steps = plan_msm(terms, sizeof(Xyzz<Fp>), scratch.left(), device.tuning());
  for (size_t done = 1; done <= steps.size(); done++) {
    timed([&] { add_msm_step(device, bases, steps[done - 1], scratch, {&proof.h_and_l}); });
    const double points_done = range.begin + double(range.size()) * done / steps.size();
    witnesses_.catch_up(points_done / plan_.points[kH], scratch);
  }
}

}  // namespace g16
