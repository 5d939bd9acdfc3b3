#include "prover/proof_steps.hpp"

#include "algorithms/msm_plan.hpp"
#include "support/profiler_range.hpp"

namespace g16 {
namespace {

template <class F>
const Affine<F> *points_at(const u8 *bytes) {
  return reinterpret_cast<const Affine<F> *>(bytes);
}

}  // namespace

std::future<void> Uploads::submit(Partition &task, std::function<void()> copy) {
  return worker_.submit([&task, copy = std::move(copy)] {
    const ProfilerRange range("upload");
    const Stopwatch stopwatch;
    copy();
    task.proof.timings.upload += stopwatch.seconds();
  });
}

std::future<void> Uploads::bytes(Partition &task, void *target, const void *source, size_t count) {
  return submit(task, [=] { device_.upload(target, source, count); });
}

std::future<void> Uploads::rows(Partition &task, Fr *target, const g16_scalar *source) {
  return bytes(task, target, source, task.witness.assignment().constraint_count * sizeof(Fr));
}

std::future<void> Uploads::witness(Partition &task, Range words, const WitnessBuffers &buffers) {
  return submit(task, [=, &task] { task.witness.upload(device_, words, buffers); });
}

void compute_h(Lease &lease, Partition &task, const RowVectors &rows, SignedScalar *h,
               Arena scratch) {
  const auto timed = [&](const auto &work) {
    task.proof.timings.ntt += lease.seconds_for("h", work);
  };
  std::optional<Quotient> quotient;
  rows.await(0);
  timed([&] {
    quotient.emplace(lease.device(), lease.shape().log_domain(),
                     task.witness.assignment().constraint_count, scratch);
    quotient->take_a(rows.a);
  });
  rows.await(1);
  timed([&] { quotient->take_b(rows.b); });
  rows.await(2);
  timed([&] { quotient->take_c(rows.c, h); });
  if (const auto fault = quotient->first_fault()) {
    throw Error(G16_ERROR_ASSIGNMENT, task.label, *fault, " is not below the modulus");
  }
}

void sum_over_h(Lease &lease, Partition &task, const u8 *bases, const SignedScalar *h, size_t count,
                Arena scratch, const std::function<void(double)> &after_step) {
  Device &device = lease.device();
  const std::vector<ListDigits> steps = plan_msm({h, nullptr, nullptr, u32(count)},
                                                 sizeof(Xyzz<Fp>), scratch.left(), device.tuning());
  for (size_t step = 0; step < steps.size(); step++) {
    task.proof.timings.h_msm += lease.seconds_for("sum over h", [&] {
      add_msm_step(device, points_at<Fp>(bases), steps[step], scratch, task.proof.h_and_l);
    });
    after_step(double(step + 1) / steps.size());
  }
}

WitnessSums::WitnessSums(Lease &lease, Partition &task, Range words, const WitnessBuffers &buffers,
                         Arena scratch)
    : lease_(lease), proof_(task.proof), densities_{}, scratch_(scratch) {
  densities_[kL].first_word = u32(greater(lease.shape().input_words(), words.begin) - words.begin);
  densities_[kA].bitmap = buffers.a_density;
  densities_[kB1].bitmap = densities_[kB2].bitmap = buffers.b_density;
  proof_.timings.witness_msm += lease.seconds_for("split the witness", [&] {
    values_.emplace(lease.device(), buffers.values, task.witness.value_count(words), scratch_);
  });
  if (values_->fault() != kNoFault) {
    throw Error(G16_ERROR_ASSIGNMENT, task.label,
                task.witness.name_of(words.begin * 64 + values_->fault()),
                " is not below the modulus");
  }
}

void WitnessSums::add(Query query, const u8 *bases) const {
  proof_.timings.witness_msm += lease_.seconds_for("sum over the witness", [&] {
    Arena rest = scratch_;
    const SplitTerms terms = values_->terms_of(densities_[query], rest);
    if (query == kB2)
      return terms.add_to(proof_.b_g2, lease_.device(), points_at<Fp2>(bases), rest);
    BitSums<Fp> &sums = query == kL ? proof_.h_and_l : query == kA ? proof_.a : proof_.b_g1;
    terms.add_to(sums, lease_.device(), points_at<Fp>(bases), rest);
  });
}

void mark_summed(Lease &lease, Partition &task) {
  task.summed = true;
  task.proof.timings.wait += lease.take_waited_seconds();
  task.proof.timings.kernels_ended = monotonic_seconds();
  lease.device().report_profile();
}

}  // namespace g16
