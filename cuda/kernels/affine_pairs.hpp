// Adds neighbouring points of a list in affine coordinates, many pairs to one inversion.
//
// The slope of a chord needs a division. Montgomery's trick turns a batch of divisions into one
// inversion and three products each, so an addition costs 5M + 1S against 8M + 2S in XYZZ.
#pragma once

#include "kernels/digits.hpp"

namespace g16 {

// Either bases picked and negated by entries, or plain arrays of x and of y.
template <class F>
struct PointList {
  const F *xs, *ys;
  const u32 *entries;

  static PointList of_bases(const Affine<F> *bases, const u32 *entries) {
    return {&bases->x, &bases->y, entries};
  }

  // An entry counts Affine points, which are two coordinates apart.
  G16_INLINE u32 entry(u32 index) const { return entries ? entries[index] : index; }
  G16_INLINE size_t offset(u32 entry) const { return entries ? entry << 1 : entry; }
  G16_INLINE F x(u32 entry) const { return xs[offset(entry)]; }

  G16_INLINE F y(u32 entry) const {
    const F stored = ys[offset(entry)];
    return entry & kNegatedEntry ? -stored : stored;
  }

  G16_INLINE Affine<F> operator[](u32 index) const {
    const u32 picked = entry(index);
    return {x(picked), y(picked)};
  }

  // A GPU hides the wait for memory behind other warps; a CPU needs to be told.
  G16_INLINE void prefetch([[maybe_unused]] u32 index) const {
#ifndef __CUDA_ARCH__
    if (!entries) return;
    const char *point = reinterpret_cast<const char *>(xs + offset(entries[index]));
    for (size_t at = 0; at < sizeof(Affine<F>); at += 64) __builtin_prefetch(point + at);
    __builtin_prefetch(point + sizeof(Affine<F>) - 1);
#endif
  }
};

// (xs[i], ys[i]) = in[2i] + in[2i + 1], right for equal, opposite and infinite points.
// `lanes` neighbouring indices take turns along a run of pairs, `batch` pairs each.
//
// Gathering a batch's denominators is bound by memory, and making its sums by the multiplier. With
// a non-zero `cohort`, each run of that many indices cuts its batch in two at a place of its own,
// so that threads which start together do not all want the same unit at the same time.
template <class F>
struct AddPairs : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "add_pairs_g1" : "add_pairs_g2";
  static constexpr u32 kBlocksPerProcessor = sizeof(F) == sizeof(Fp) ? 4 : 2;
  static constexpr size_t kHostGrain = 1;
  static constexpr u32 kCohorts = 4;
  PointList<F> in;
  F *xs, *ys;
  u32 pairs, batch, lanes, cohort;

  G16_INLINE void operator()(u32 index) const {
    const u32 first = index / lanes * lanes * batch + index % lanes;
    if (first >= pairs) return;
    const u32 count = lesser(batch, (pairs - first + lanes - 1) / lanes);
    const u32 cut = cohort ? 1 + batch * (1 + index / cohort % kCohorts) / (kCohorts + 1) : batch;
    G16_NO_UNROLL
    for (u32 begin = 0, end = lesser(cut, count); begin < count; begin = end, end = count) {
      add_batch(first + begin * lanes, end - begin);
    }
  }

 private:
  static constexpr u32 kLookAhead = 8;

  enum class Line { kChord, kTangent, kNone };

  G16_INLINE void add_batch(u32 first, u32 count) const {
    // Until a sum is made, its x holds the product of the denominators before it.
    F product = F::one();
    G16_NO_UNROLL
    for (u32 step = 0; step < count; step++) {
      const u32 pair = first + step * lanes;
      if (pair + kLookAhead < pairs) {
        in.prefetch(2 * (pair + kLookAhead));
        in.prefetch(2 * (pair + kLookAhead) + 1);
      }
      const u32 left = in.entry(2 * pair), right = in.entry(2 * pair + 1);
      F denominator;
      classify(left, right, in.x(left), in.x(right), denominator);
      xs[pair] = product;
      product = product * denominator;
    }

    F inverse = product.inverse();
    G16_NO_UNROLL
    for (u32 step = count; step-- > 0;) add_pair(first + step * lanes, inverse);
  }

  // Also gives the slope's denominator, which is never zero. Usually x alone decides.
  G16_INLINE Line classify(u32 left, u32 right, const F &left_x, const F &right_x,
                           F &denominator) const {
    denominator = right_x - left_x;
    if (!denominator.is_zero() && !left_x.is_zero() && !right_x.is_zero()) return Line::kChord;
    const F left_y = in.y(left), right_y = in.y(right);
    if (!left_y.is_zero() && !right_y.is_zero()) {
      if (!denominator.is_zero()) return Line::kChord;
      denominator = left_y + right_y;
      if (!denominator.is_zero()) return Line::kTangent;
    }
    denominator = F::one();
    return Line::kNone;
  }

  // Takes the inverse of the denominators up to this pair, and leaves that of those before it.
  G16_INLINE void add_pair(u32 pair, F &inverse) const {
    const u32 left = in.entry(2 * pair), right = in.entry(2 * pair + 1);
    const F left_x = in.x(left), right_x = in.x(right), before = xs[pair];
    F denominator;
    const Line line = classify(left, right, left_x, right_x, denominator);
    if (line == Line::kNone) {
      const Affine<F> first = in[2 * pair], second = in[2 * pair + 1];
      const Affine<F> sum = first.is_infinity()    ? second
                            : second.is_infinity() ? first
                                                   : Affine<F>{};
      xs[pair] = sum.x, ys[pair] = sum.y;
      return;
    }
    const F reciprocal = inverse * before;
    inverse = inverse * denominator;
    const F left_y = in.y(left);
    const F slope =
        (line == Line::kChord ? in.y(right) - left_y : tangent_numerator(left_x)) * reciprocal;
    const F x = slope.squared() - left_x - right_x;
    xs[pair] = x;
    ys[pair] = slope * (left_x - x) - left_y;
  }
};

}  // namespace g16
