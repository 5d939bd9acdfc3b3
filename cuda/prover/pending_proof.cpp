#include "prover/pending_proof.hpp"

#include <cstring>

#include "curve/subgroup.hpp"

namespace g16 {
namespace {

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

PendingProof::~PendingProof() {
  explicit_bzero(&r, sizeof r);
  explicit_bzero(&s, sizeof s);
}

g16_proof PendingProof::finish(const ParamsFile &file) const {
  const BlindingKey &key = file.key();
  Xyzz<Fp> proof_a = shifted(key.alpha, a);
  proof_a.add(Xyzz<Fp>::from(key.delta_g1).times(r));

  Xyzz<Fp2> proof_b = shifted(key.beta_g2, b_g2);
  proof_b.add(Xyzz<Fp2>::from(key.delta_g2).times(s));

  // C = H + L + s A + r B - r s delta, where the s delta in B cancels the last term.
  Xyzz<Fp> proof_c = h_and_l.total();
  proof_c.add(proof_a.times(s));
  proof_c.add(shifted(key.beta_g1, b_g1).times(r));

  g16_proof proof;
  write(proof.a, proof_a, "A", file);
  write(proof.b, proof_b, "B", file);
  write(proof.c, proof_c, "C", file);
  return proof;
}

}  // namespace g16
