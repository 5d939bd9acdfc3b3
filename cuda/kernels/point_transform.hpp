// Linear maps on vectors of points of G1, with which a key is prepared.
#pragma once

#include "kernels/multiple.hpp"
#include "kernels/traits.hpp"

namespace g16 {

struct MultipleKernel : CurveKernel<Fp> {
  static constexpr size_t kHostGrain = 4;
};

struct ScalePoints : MultipleKernel {
  static constexpr const char *kName = "scale_points";
  const Affine<Fp> *points;
  const u32 *picks;  // null takes the points in order
  const Fr *scalars;
  Xyzz<Fp> *products;

  G16_INLINE void operator()(u32 index) const {
    products[index] = multiple_of(points[picks ? picks[index] : index], scalars[index]).xyzz();
  }
};

// The part of a vector that is on the device: runs of 2^column_bits points, 2^low_bit apart.
struct PointTile {
  u32 origin, column_bits, low_bit, bits;

  G16_INLINE u32 position(u32 slot) const {
    return origin | (slot >> column_bits) << low_bit | (slot & ((1u << column_bits) - 1));
  }
};

// One layer of a transform from bit-reversed order, with an index for each pair of a tile.
struct PointButterflies : MultipleKernel {
  static constexpr const char *kName = "point_butterflies";
  const Affine<Fp> *points;
  PointTile tile;
  u32 depth;  // the bit in which a pair's positions differ
  Fr root;    // of order 2^(depth + 1)
  Xyzz<Fp> *out;

  G16_INLINE void operator()(u32 index) const {
    // Neighbouring indices share a twiddle where they can, so a warp skips the same additions.
    const u32 slot_bit = depth - tile.low_bit + tile.column_bits,
              run_bits = tile.bits - 1 - slot_bit;
    const u32 low = (index & ((1u << run_bits) - 1)) << (slot_bit + 1) | index >> run_bits;
    const u32 high = low | 1u << slot_bit;
    Fr twiddle = Fr::one(), square = root;
    G16_NO_UNROLL
    for (u32 exponent = tile.position(low) & ((1u << depth) - 1); exponent != 0; exponent /= 2) {
      if (exponent & 1) twiddle = twiddle * square;
      square = square.squared();
    }
    Jacobian sum = multiple_of(points[high], twiddle), difference{sum.x, -sum.y, sum.z};
    sum.add(points[low]), difference.add(points[low]);
    out[low] = sum.xyzz(), out[high] = difference.xyzz();
  }
};

}  // namespace g16
