#include "prover/proof_steps.hpp"

#include "algorithms/split_values.hpp"

namespace g16 {
namespace {

template <class F>
const Affine<F> *points_at(const u8 *bytes) {
  return reinterpret_cast<const Affine<F> *>(bytes);
}

}  // namespace

std::future<void> Uploads::submit(ProofTask &task, std::function<void()> copy) {
  return worker_.submit([&task, copy = std::move(copy)] {
    const Stopwatch stopwatch;
    copy();
    task.proof.timings.upload += stopwatch.seconds();
  });
}

std::future<void> Uploads::bytes(ProofTask &task, void *target, const void *source, size_t count) {
  return submit(task, [=] { device_.upload(target, source, count); });
}

std::future<void> Uploads::rows(ProofTask &task, Fr *target, const g16_scalar *source) {
  return bytes(task, target, source, task.witness.assignment().constraint_count * sizeof(Fr));
}

std::future<void> Uploads::witness(ProofTask &task, Range words, const WitnessBuffers &buffers) {
  return submit(task, [=, &task] { task.witness.upload(device_, words, buffers); });
}

KernelRegion::KernelRegion(Turn &turn, ProofTask &task)
    : callers_mutex_(turn.callers_mutex), queue_(turn.station) {
  task.proof.timings.wait += waited_.seconds();
}

void compute_h(const Turn &turn, ProofTask &task, RowVectors &rows, SignedScalar *h,
               Arena scratch) {
  Device &device = turn.station.device();
  double &seconds = task.proof.timings.ntt;
  std::optional<Quotient> quotient;
  rows.a_ready.get();
  seconds += device.seconds_for([&] {
    quotient.emplace(device, turn.shape.log_domain(), task.witness.assignment().constraint_count,
                     scratch);
    quotient->take_a(rows.a);
  });
  rows.b_ready.get();
  seconds += device.seconds_for([&] { quotient->take_b(rows.b); });
  rows.await_c();
  seconds += device.seconds_for([&] { quotient->take_c(rows.c, h); });
  if (const auto fault = quotient->first_fault()) {
    throw Error(G16_ERROR_ASSIGNMENT, task.label, *fault, " is not below the modulus");
  }
}

void sum_over_h(Device &device, ProofTask &task, const u8 *bases, const SignedScalar *h,
                size_t count, Arena scratch) {
  task.proof.timings.h_msm += device.seconds_for([&] {
    msm(device, points_at<Fp>(bases), {h, nullptr, nullptr, u32(count)}, scratch,
        task.proof.h_and_l);
  });
}

void sum_over_witness(const Turn &turn, ProofTask &task, Range words, const WitnessBuffers &buffers,
                      const PerQuery<const u8 *> &bases, Arena scratch) {
  if (words.size() == 0) return;
  Device &device = turn.station.device();
  PendingProof &proof = task.proof;
  proof.timings.witness_msm += device.seconds_for([&] {
    const SplitValues values(device, buffers.values, task.witness.value_count(words), scratch);
    if (values.fault() != kNoFault) {
      throw Error(G16_ERROR_ASSIGNMENT, task.label,
                  task.witness.name_of(words.begin * 64 + values.fault()),
                  " is not below the modulus");
    }
    const size_t first_aux_word = greater(turn.shape.input_words(), words.begin) - words.begin;

    Arena rest = scratch;
    const SplitTerms in_l = values.terms_of({nullptr, u32(first_aux_word)}, rest);
    in_l.add_to(proof.h_and_l, device, points_at<Fp>(bases[kL]), rest);

    rest = scratch;
    const SplitTerms in_a = values.terms_of({buffers.a_density, 0}, rest);
    in_a.add_to(proof.a, device, points_at<Fp>(bases[kA]), rest);

    rest = scratch;
    const SplitTerms in_b = values.terms_of({buffers.b_density, 0}, rest);
    in_b.add_to(proof.b_g1, device, points_at<Fp>(bases[kB1]), rest);
    in_b.add_to(proof.b_g2, device, points_at<Fp2>(bases[kB2]), rest);
  });
}

}  // namespace g16
