// Number-theoretic transforms, as a tree of polynomial remainders.
//
// Let T[j] be the product, over the set bits b of j, of the root of unity of order 2^(b + 2).
// Node j of the tree holds a polynomial modulo X^m - T[j]^2. One layer of butterflies with the
// single twiddle T[j] splits it into its remainders modulo X^(m/2) - T[j] and X^(m/2) + T[j], which
// are nodes 2j and 2j + 1. Node 0 is X^n - 1 and node 1 is X^n + 1, so the domain and its coset
// share one table and need no scaling. Coefficients are in natural order, and values in
// bit-reversed order.
#pragma once

#include "kernels/signed_scalar.hpp"
#include "kernels/traits.hpp"

namespace g16 {

// T, stored as far as memory allows. Later entries cost a product.
struct Twiddles {
  const Fr *stored;
  const Fr *coarse;  // T[k << fine_bits]
  u32 stored_count;  // at least 1 << fine_bits
  u32 fine_bits;

  G16_INLINE Fr operator[](u32 index) const {
    if (index < stored_count) return stored[index];
    return stored[index & ((1u << fine_bits) - 1)] * coarse[index >> fine_bits];
  }
};

// out[j] is the product over j's set bits, where the top bit stands for `top_root`, and each lower
// bit for the square of the one above.
struct SeedTwiddles : LightKernel {
  static constexpr const char *kName = "seed_twiddles";
  Fr *out;
  Fr top_root;
  u32 bits;

  G16_INLINE void operator()(u32 index) const {
    Fr product = Fr::one(), root = top_root;
    G16_NO_UNROLL
    for (u32 bit = bits; bit-- > 0; root = root * root) {
      if (index >> bit & 1) product = product * root;
    }
    out[index] = product;
  }
};

// Stores the twiddles that follow those of `known`.
struct ExtendTwiddles : LightKernel {
  static constexpr const char *kName = "extend_twiddles";
  Fr *out;
  Twiddles known;

  G16_INLINE void operator()(u32 index) const {
    out[known.stored_count + index] = known[known.stored_count + index];
  }
};

// Checks the first `count` values, pads them with zeros, and puts them in bit-reversed order.
struct ReverseRows : LightKernel {
  static constexpr const char *kName = "reverse_rows";
  Fr *values;
  u32 log_size, count;
  u64 *fault;

  G16_INLINE void operator()(u32 index) const {
    // 256 neighbouring indices vary the four lowest and the four highest bits of the position, so
    // that both sides of the swaps are runs of 16 values.
    const u32 here = log_size < 8
                         ? index
                         : (index >> 4 & 15) << (log_size - 4) | (index >> 8) << 4 | (index & 15);
    const u32 there = reverse_bits(here, log_size);
    if (there < here) return;
    const Fr first = checked(here), second = checked(there);
    values[here] = second;
    values[there] = first;
  }

 private:
  G16_INLINE Fr checked(u32 position) const {
    if (position >= count) return Fr::zero();
    const Fr value = values[position];
    if (!value.is_reduced()) atomic_min(fault, position);
    return value;
  }
};

// Several layers of butterflies, on tiles that fit the fastest memory.
//
// This is the one kernel whose threads cooperate. Its index names a tile, and a Team offers
// `get` and `set` on the tile's storage, and `for_each`, which ends in a barrier.
struct NttPass {
  static constexpr const char *kName = "ntt_pass";
  static constexpr u32 kGpuTileBits = 10, kHostTileBits = 11;

  Fr *values;
  const Fr *factors;  // if not null, the values are multiplied by these first
  Twiddles twiddles;
  u32 root;              // the tree's root node times the size
  u32 low_bit, layers;   // butterflies pair positions that differ in one of these bits
  u32 tile_bits;         // at least `layers`
  bool to_coefficients;  // up the tree, which also doubles the values at each layer

  template <class Team>
  G16_INLINE void operator()(u32 tile, Team &team) const {
    const u32 column_bits = lesser(tile_bits - layers, low_bit);
    const u32 gap_bits = low_bit - column_bits;
    const u32 origin = (tile >> gap_bits) << (gap_bits + tile_bits) |
                       (tile & ((1u << gap_bits) - 1)) << column_bits;
    const auto position = [=](u32 slot) {
      return origin | (slot >> column_bits) << low_bit | (slot & ((1u << column_bits) - 1));
    };

    team.for_each(1u << tile_bits, [&](u32 slot) {
      Fr value = values[position(slot)];
      if (factors) value = value * factors[position(slot)];
      team.set(slot, value);
    });
    G16_NO_UNROLL
    for (u32 step = 0; step < layers; step++) {
      const u32 layer = to_coefficients ? step : layers - 1 - step;
      const u32 distance = 1u << (column_bits + layer);
      team.for_each((1u << tile_bits) / 2, [&](u32 pair) {
        const u32 slot = pair + (pair & (0 - distance));
        Fr low = team.get(slot), high = team.get(slot + distance);
        butterfly(low, high, (root | position(slot)) >> (low_bit + layer + 1));
        team.set(slot, low);
        team.set(slot + distance, high);
      });
    }
    team.for_each(1u << tile_bits, [&](u32 slot) { values[position(slot)] = team.get(slot); });
  }

 private:
  G16_INLINE void butterfly(Fr &low, Fr &high, u32 node) const {
    if (!to_coefficients) {
      const Fr twisted = high * twiddles[node];
      high = low - twisted;
      low = low + twisted;
      return;
    }
    const Fr sum = low + high;
    if (node == 0) {
      high = low - high;
    } else {  // 1 / T[j] is -T[j'], where j' is j with the bits below its highest flipped
      high = (high - low) * twiddles[node ^ ((1u << floor_log2(node)) - 1)];
    }
    low = sum;
  }
};

// h = c_scale c - product_scale product. The scales are plain, which takes h out of Montgomery
// form.
struct CombineQuotient : LightKernel {
  static constexpr const char *kName = "combine_quotient";
  SignedScalar *h;  // may be where `product` is
  const Fr *c, *product;
  Fr c_scale, product_scale;

  G16_INLINE void operator()(u32 index) const {
    const Fr plain = c[index] * c_scale - product[index] * product_scale;
    h[index] = SignedScalar::from_plain(plain.value);
  }
};

}  // namespace g16
