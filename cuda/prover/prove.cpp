// The prover of J. Groth, "On the Size of Pairing-based Non-interactive Arguments", EUROCRYPT 2016,
// section 3.2. For a witness w, and polynomials a, b and c that take the constraints' values at w:
//
//   h = (a b - c) / t, where t is zero at every constraint
//   A = alpha + <w, A query> + r delta
//   B = beta  + <w, B query> + s delta
//   C = <aux, L query> + <h, H query> + s A + r B - r s delta
//
// Where nobody else knows r and s, r is taken as zero, so that C needs no B in G1. A is then
// divided by r, and B multiplied by it. The distribution is the same: docs/security.md says why.
//
// `prove` makes h and the sums on a device, and `finish` makes the three points on the host. Where
// a, b and c come from is up to `Rows`, and what is resident or streamed is up to the plan.
#include "prover/prove.hpp"

#include "algorithms/quotient.hpp"
#include "algorithms/row_scalars.hpp"
#include "curve/subgroup.hpp"
#include "prover/sums.hpp"
#include "support/wipe.hpp"
#include "witness/rows.hpp"

namespace g16 {
namespace {

// Leaves h, or what a prepared key takes for it, at its place in the plan.
void compute_h(Lease &lease, Partition &partition, Rows &rows, Sums &sums) {
  const Placement &placement = lease.placement();
  const Plan &plan = placement.plan;
  const auto timed = [&](const auto &work) {
    partition.proof.timings.ntt += lease.seconds_for("h", work);
  };
  const auto begin = [&](auto &method) {
    method.emplace(lease.device(), lease.shape().log_domain(), partition.witness.rows(),
                   placement.arena(plan.transforms));
  };
  const auto await_b = [&] {
    Fr *const b = rows.b();
    if (plan.sends_h_early()) sums.request_first_piece();
    return b;
  };

  Fr *const a = rows.a();
  if (plan.prepared) {
    std::optional<RowScalars> scalars;
    Fr *const b = await_b();
    timed([&] { begin(scalars), scalars->take(a, b); });
    return rows.b_again([&](auto... some_rows) { scalars->take_b_again(some_rows...); });
  }
  std::optional<Quotient> quotient;
  timed([&] { begin(quotient), quotient->take_a(a); });
  Fr *const b = await_b();
  timed([&] { quotient->take_b(b); });
  Fr *const c = rows.c();
  timed([&] { quotient->take_c(c, placement.at<SignedScalar>(plan.h)); });
  if (const auto fault = quotient->first_fault()) throw partition.witness.unreduced(*fault);
}

template <class F>
Xyzz<F> shifted(const Affine<F> &base, const BitSums<F> &sum) {
  Xyzz<F> point = sum.total();
  point.add(base);
  return point;
}

// In a frame of its own, so that the inverse can be wiped.
G16_OUTLINE Xyzz<Fp> divided(const Xyzz<Fp> &point, const Fr &secret) {
  return point.times(secret.inverse());
}

template <class F>
void write(g16_fp *out, const Xyzz<F> &point, const char *name, const ParamsFile &file) {
  const Affine<F> affine = point.affine();
  if (!point.is_infinity() && !affine.satisfies_curve()) {
    throw Error(G16_ERROR_DEVICE, "point ", name,
                " of the proof is not on the curve; the device or its memory may be faulty");
  }
  if (!point.is_infinity() && !is_in_subgroup(affine)) {
    throw file.refusal("gives a proof whose point ", name, " is not in the prime-order subgroup; ",
                       "`pysupraseal inspect --full` finds the point at fault");
  }
  std::memcpy(out, &affine, sizeof affine);
}

}  // namespace

void prove(Lease &lease, const std::vector<Partition *> &partitions,
           const std::vector<Slice> &slices) {
  const Plan &plan = lease.placement().plan;
  std::deque<Uploads> uploads;
  for (Partition *partition : partitions) uploads.emplace_back(lease, partition->proof.timings);
  const auto request_rows_of = [&](size_t index) {
    Partition &partition = *partitions[index];
    return request_rows(lease, uploads[index], partition.witness, partition.proof.timings);
  };

  // Only one h fits at a time, so the witnesses are all summed before the first, or during its sum.
  std::vector<Partition *> witnesses = partitions;
  if (plan.sums_first(witnesses.size())) {
    sum_witnesses_apart(lease, uploads.front(), std::exchange(witnesses, {}), slices);
  }
  std::unique_ptr<Rows> rows;
  for (size_t index = 0; index < partitions.size(); index++) {
    Partition &partition = *partitions[index];
    Sums sums(lease, uploads[index], std::exchange(witnesses, {}), slices);
    if (plan.witness_first) sums.request_first_slice();
    if (!rows) rows = request_rows_of(index);
    if (plan.witness_first) {
      sums.await_first_slice();
      rows->request_c_early();
      sums.add_witnesses();
    }

    compute_h(lease, partition, *rows, sums);
    const bool is_last = index + 1 == partitions.size();
    rows = plan.overlapped && !is_last ? request_rows_of(index + 1) : nullptr;
    if (plan.overlapped && is_last) lease.free_inbox();
    sums.add_h_and_witnesses(lease.placement().at<Fr>(plan.h), partition.proof);

    g16_timings &timings = partition.proof.timings;
    timings.wait += lease.take_waited_seconds();
    timings.additions =
        lease.device().tuning().most_batch > 0 ? G16_ADDITIONS_AFFINE : G16_ADDITIONS_XYZZ;
    timings.kernels_ended = monotonic_seconds();
    lease.device().report_profile();
  }
}

g16_proof finish(const PendingProof &sums, const ParamsFile &file) {
  const BlindingKey &key = file.key();
  Xyzz<Fp> a = shifted(key.alpha, sums.a);
  Xyzz<Fp2> b = shifted(key.beta_g2, sums.b_g2);
  Xyzz<Fp> c = sums.h_and_l.total();
  if (!sums.is_blinded_afterwards) a.add(Xyzz<Fp>::from(key.delta_g1).times(sums.r));
  b.add(Xyzz<Fp2>::from(key.delta_g2).times(sums.s));
  // The s delta in B cancels the last term of C, so both are left out.
  c.add(a.times(sums.s));
  if (sums.is_blinded_afterwards) {
    a = divided(a, sums.r), b = b.times(sums.r);
    wipe_stack();
  } else {
    c.add(shifted(key.beta_g1, sums.b_g1).times(sums.r));
  }

  g16_proof proof;
  write(proof.a, a, "A", file);
  write(proof.b, b, "B", file);
  write(proof.c, c, "C", file);
  return proof;
}

}  // namespace g16
