// Adds neighbouring points of a list in affine coordinates, many pairs to one inversion.
//
// The slope of a chord needs a division. Montgomery's trick turns a batch of divisions into one
// inversion and three products each, so an addition costs 5M + 1S against 8M + 2S in XYZZ.
#pragma once

#include "field/warp_multiplier.hpp"
#include "kernels/pair_readers.hpp"

namespace g16 {

// (xs[i], ys[i]) = in[2i] + in[2i + 1], right for equal, opposite and infinite points.
// `lanes` neighbouring indices take turns along a run of pairs, `batch` pairs each.
template <class F, template <class> class Reader>
struct AddPairs : AffineKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "add_pairs_g1" : "add_pairs_g2";
  PointList<F> in;
  F *xs, *ys;
  u32 pairs, batch, lanes;

  G16_INLINE void operator()(u32 index) const {
    // Lanes read and multiply together, so one that is past the end still takes the last step.
    const WarpMultiplier<F> warp;
    const u32 start = index / lanes * lanes * batch, first = start + index % lanes;
    const u32 steps = lesser(batch, (pairs - start + lanes - 1) / lanes);

    // Until a sum is made, its x holds the product of the denominators before it.
    F product = F::one();
    Reader<F> forward(in, pairs, first, i32(lanes), false);
    G16_NO_UNROLL
    for (u32 step = 0; step < steps; step++) {
      const u32 pair = first + step * lanes;
      forward.arrive();
      const F left_x = forward.x(0), right_x = forward.x(1);
      forward.advance(step + 1 < steps);
      F denominator = F::one();
      if (pair < pairs) classify(pair, left_x, right_x, denominator), xs[pair] = product;
      product = warp.times_to_factor(product, denominator);
    }

    Reader<F> backward(in, pairs, first + (steps - 1) * lanes, -i32(lanes), true);
    F inverse = product.inverse();
    G16_NO_UNROLL
    for (u32 step = steps; step-- > 0;) {
      add_pair(warp, first + step * lanes, backward, step > 0, inverse);
    }
  }

 private:
  enum class Line { kChord, kTangent, kNone };

  // Also gives the slope's denominator, which is never zero. Usually x alone decides.
  G16_INLINE Line classify(u32 pair, const F &left_x, const F &right_x, F &denominator) const {
    denominator = right_x - left_x;
    if (!denominator.is_zero() && !left_x.is_zero() && !right_x.is_zero()) return Line::kChord;
    const F left_y = in[2 * pair].y, right_y = in[2 * pair + 1].y;
    if (!left_y.is_zero() && !right_y.is_zero()) {
      if (!denominator.is_zero()) return Line::kChord;
      denominator = left_y + right_y;
      if (!denominator.is_zero()) return Line::kTangent;
    }
    denominator = F::one();
    return Line::kNone;
  }

  // Takes the inverse of the denominators up to this pair, and leaves that of those before it.
  G16_INLINE void add_pair(const WarpMultiplier<F> &warp, u32 pair, Reader<F> &reader,
                           bool has_next, F &inverse) const {
    const F before = pair < pairs ? xs[pair] : F::zero();
    reader.arrive();
    const F left_x = reader.x(0), right_x = reader.x(1);
    F denominator = F::one();
    const Line line = pair < pairs ? classify(pair, left_x, right_x, denominator) : Line::kNone;
    const F earlier_inverse = warp.times_to_factor(inverse, denominator);
    const F reciprocal = warp.times_to_factor(inverse, before);
    inverse = earlier_inverse;
    const F left_y = reader.y(0);
    F numerator = reader.y(1) - left_y;
    reader.advance(has_next);

    if (line == Line::kTangent) numerator = tangent_numerator(left_x);
    const F slope = warp.times_to_factor(numerator, reciprocal);
    const F x = warp.squared(slope) - left_x - right_x;
    if (line != Line::kNone) xs[pair] = x;
    const F y = warp.times(left_x - x, slope) - left_y;
    if (line != Line::kNone) {
      ys[pair] = y;
    } else if (pair < pairs) {
      keep_the_finite(pair);
    }
  }

  // For opposite points, or a pair with infinity in it.
  G16_INLINE void keep_the_finite(u32 pair) const {
    const Affine<F> left = in[2 * pair], right = in[2 * pair + 1];
    const Affine<F> sum = left.is_infinity() ? right : right.is_infinity() ? left : Affine<F>{};
    xs[pair] = sum.x, ys[pair] = sum.y;
  }
};

}  // namespace g16
