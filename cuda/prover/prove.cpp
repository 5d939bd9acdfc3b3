// The prover of J. Groth, "On the Size of Pairing-based Non-interactive Arguments", EUROCRYPT 2016,
// section 3.2. For a witness w, and polynomials a, b and c that take the constraints' values at w:
//
//   h = (a b - c) / t, where t is zero at every constraint
//   A = alpha + <w, A query> + r delta
//   B = beta  + <w, B query> + s delta
//   C = <aux, L query> + <h, H query> + s A + r B - r s delta
//
// `prove` makes h and the sums on a device, and `finish` makes the three points on the host. Where
// a, b and c come from is up to `Rows`, and what is resident or streamed is up to the plan.
#include "prover/prove.hpp"

#include "algorithms/quotient.hpp"
#include "curve/subgroup.hpp"
#include "prover/sums.hpp"
#include "witness/rows.hpp"

namespace g16 {
namespace {

const SignedScalar *compute_h(Lease &lease, Partition &partition, Rows &rows) {
  const Placement &placement = lease.placement();
  SignedScalar *const h = placement.at<SignedScalar>(placement.plan.h);
  const auto timed = [&](const auto &work) {
    partition.proof.timings.ntt += lease.seconds_for("h", work);
  };
  std::optional<Quotient> quotient;
  Fr *const a = rows.a();
  timed([&] {
    quotient.emplace(lease.device(), lease.shape().log_domain(), partition.witness.rows(),
                     placement.arena(placement.plan.transforms));
    quotient->take_a(a);
  });
  Fr *const b = rows.b();
  timed([&] { quotient->take_b(b); });
  Fr *const c = rows.c();
  timed([&] { quotient->take_c(c, h); });
  if (const auto fault = quotient->first_fault()) throw partition.witness.unreduced(*fault);
  return h;
}

template <class F>
Xyzz<F> shifted(const Affine<F> &base, const BitSums<F> &sum) {
  Xyzz<F> point = sum.total();
  point.add(base);
  return point;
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
  // Only one h fits at a time, so the first proof's pass sums every witness.
  std::vector<Partition *> witnesses = partitions;
  for (Partition *partition : partitions) {
    g16_timings &timings = partition->proof.timings;
    Uploads uploads(lease, timings);
    Sums sums(lease, uploads, std::exchange(witnesses, {}), slices);
    if (plan.witness_first) sums.request_first_slice();
    const std::unique_ptr<Rows> rows = request_rows(lease, uploads, partition->witness, timings);
    if (plan.witness_first) {
      sums.await_first_slice();
      rows->request_c_early();
      sums.add_witnesses();
    }

    const SignedScalar *const h = compute_h(lease, *partition, *rows);
    if (plan.overlapped) lease.free_inbox();
    sums.add_h_and_witnesses(h, partition->proof);

    timings.wait += lease.take_waited_seconds();
    timings.kernels_ended = monotonic_seconds();
    lease.device().report_profile();
  }
}

g16_proof finish(const PendingProof &sums, const ParamsFile &file) {
  const BlindingKey &key = file.key();
  Xyzz<Fp> a = shifted(key.alpha, sums.a);
  a.add(Xyzz<Fp>::from(key.delta_g1).times(sums.r));

  Xyzz<Fp2> b = shifted(key.beta_g2, sums.b_g2);
  b.add(Xyzz<Fp2>::from(key.delta_g2).times(sums.s));

  // The s delta in B cancels the last term of C, so both are left out.
  Xyzz<Fp> c = sums.h_and_l.total();
  c.add(a.times(sums.s));
  c.add(shifted(key.beta_g1, sums.b_g1).times(sums.r));

  g16_proof proof;
  write(proof.a, a, "A", file);
  write(proof.b, b, "B", file);
  write(proof.c, c, "C", file);
  return proof;
}

}  // namespace g16
