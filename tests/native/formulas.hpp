// One formula of a field or a curve, as a kernel. tests/support/formulas.py has the other side.
#pragma once

#include <type_traits>

#include "field/fixed_factor.hpp"
#include "field/warp_multiplier.hpp"
#include "kernels/traits.hpp"

namespace formulas {

using namespace g16;

enum class Kind : int { kFr, kFp, kFp2, kG1, kG2 };

enum class Operation : int {
  kAdd,
  kSubtract,
  kNegate,
  kDouble,
  kMultiply,
  kShortcut,
  kSquare,
  kInvert,
  kToPlain,
  kFromPlain,
  kIsReduced,
  kAddAffine,
  kToAffine,
  kIsOnCurve,
  kTimes,
  kByWarp,
};

G16_INLINE Fr by_shortcut(const Fr &x, const Fr &y) { return FixedFactor::of(y).times(x); }

// Through products that are not reduced, and a difference of products.
template <class F>
G16_INLINE F by_shortcut(const F &x, const F &y) {
  const F product = x.times_to_factor(F::one()) * y.times_to_factor(F::one());
  return F::cross(x, y.doubled(), y, x) + F::cross(x, y, F::one(), product);
}

// The cube of x y, through factors that are not reduced.
template <class F>
G16_INLINE F by_warp(const F &x, const F &y) {
  const WarpMultiplier<F> warp;
  const F product = warp.times_to_factor(x, y);
  return warp.times(product, warp.times_to_factor(warp.squared(product), F::one()));
}

// A truth is one or zero.
template <class F>
G16_INLINE F result_of(Operation operation, const F &x, const F &y) {
  if (operation == Operation::kAdd) return x + y;
  if (operation == Operation::kSubtract) return x - y;
  if (operation == Operation::kNegate) return -x;
  if (operation == Operation::kDouble) return x.doubled();
  if (operation == Operation::kMultiply) return x * y;
  if (operation == Operation::kShortcut) return by_shortcut(x, y);
  if (operation == Operation::kSquare) return x.squared();
  if constexpr (std::is_same_v<F, Fp>) {
    if (operation == Operation::kByWarp) return by_warp(x, y);
  }
  if constexpr (!std::is_same_v<F, Fp2>) {
    if (operation == Operation::kToPlain) return {x.plain()};
    if (operation == Operation::kFromPlain) return F::from_plain(x.value);
    if (operation == Operation::kIsReduced) return x.is_reduced() ? F::one() : F::zero();
  }
  return x.inverse();
}

// An affine point is in x and y, and a truth or a scalar in x.
template <class F>
G16_INLINE Xyzz<F> result_of(Operation operation, Xyzz<F> p, const Xyzz<F> &q) {
  if (operation == Operation::kAdd) p.add(q);
  if (operation == Operation::kAddAffine) p.add(Affine<F>{q.x, q.y});
  if (operation == Operation::kDouble) return p.doubled();
  if (operation == Operation::kToAffine) return Xyzz<F>::from(p.affine_given(p.zzz.inverse()));
  if (operation == Operation::kIsOnCurve) {
    return {Affine<F>{p.x, p.y}.satisfies_curve() ? F::one() : F::zero(), {}, {}, {}};
  }
#ifndef __CUDA_ARCH__
  if (operation == Operation::kTimes) return p.times(reinterpret_cast<const Fr &>(q));
#endif
  return p;
}

// The result takes the place of the left operand.
template <class T>
struct Apply : CurveKernel<Fp2> {
  Operation operation;
  T *left;
  const T *right;

  G16_INLINE void operator()(u32 index) const {
    left[index] = result_of(operation, left[index], right[index]);
  }
};

template <class T>
Apply<T> kernel_for(Operation operation, void *left, const void *right) {
  return {{}, operation, static_cast<T *>(left), static_cast<const T *>(right)};
}

template <class Run>
void with_kernel(Kind kind, Operation operation, void *left, const void *right, const Run &run) {
  if (kind == Kind::kFr) run(kernel_for<Fr>(operation, left, right));
  if (kind == Kind::kFp) run(kernel_for<Fp>(operation, left, right));
  if (kind == Kind::kFp2) run(kernel_for<Fp2>(operation, left, right));
  if (kind == Kind::kG1) run(kernel_for<Xyzz<Fp>>(operation, left, right));
  if (kind == Kind::kG2) run(kernel_for<Xyzz<Fp2>>(operation, left, right));
}

}  // namespace formulas
