// Number-theoretic transforms, as a tree of polynomial remainders.
//
// Let T[j] be the product, over the set bits b of j, of the root of unity of order 2^(b + 2).
// Node j of the tree holds a polynomial modulo X^m - T[j]^2. One layer of butterflies with the
// single twiddle T[j] splits it into its remainders modulo X^(m/2) - T[j] and X^(m/2) + T[j], which
// are nodes 2j and 2j + 1. Node 0 is X^n - 1 and node 1 is X^n + 1, so the domain and its coset
// share one table and need no scaling. Values are in natural order, and coefficients in
// bit-reversed order, so the tree's top layer pairs neighbours.
#pragma once

#include "field/fixed_factor.hpp"
#include "kernels/signed_scalar.hpp"
#include "kernels/traits.hpp"

namespace g16 {

// T, stored as far as memory allows. A later entry is two factors, which cost a product each.
struct Twiddles {
  const FixedFactor *stored;
  const FixedFactor *coarse;  // T[k << fine_bits]
  u32 stored_count;           // at least 1 << fine_bits
  u32 fine_bits;

  template <class Use>
  G16_INLINE void for_each_factor(u32 index, const Use &use) const {
    bool is_last = index < stored_count;
    const FixedFactor *factor = is_last ? stored + index : coarse + (index >> fine_bits);
    G16_NO_UNROLL
    for (;; factor = stored + (index & ((1u << fine_bits) - 1)), is_last = true) {
      use(*factor);
      if (is_last) return;
    }
  }
};

// out[j] is the product over j's set bits, where the top bit stands for `top_root`,
// and each lower bit for the square of the one above.
struct SeedTwiddles : LightKernel {
  static constexpr const char *kName = "seed_twiddles";
  FixedFactor *out;
  Fr top_root;
  u32 bits;

  G16_INLINE void operator()(u32 index) const {
    Fr product = Fr::one(), root = top_root;
    G16_NO_UNROLL
    for (u32 bit = bits; bit-- > 0; root = root * root) {
      if (index >> bit & 1) product = product * root;
    }
    out[index] = FixedFactor::of(product);
  }
};

// Stores the twiddles that follow those of `known`.
struct ExtendTwiddles : LightKernel {
  static constexpr const char *kName = "extend_twiddles";
  FixedFactor *out;
  Twiddles known;

  G16_INLINE void operator()(u32 index) const {
    Fr product = Fr::one();
    known.for_each_factor(known.stored_count + index,
                          [&](const FixedFactor factor) { product = factor.times(product); });
    out[known.stored_count + index] = FixedFactor::of(product);
  }
};

// What an interpolation does to its values as it first reads them.
struct Intake {
  u32 count = ~0u;              // values past it are taken as zeros
  u64 *fault = nullptr;         // gets the first value that is not below the modulus
  const Fr *factors = nullptr;  // multiply the values
};

// Several layers of butterflies, on tiles that fit the fastest memory. A thread takes a group of
// values through a few layers in its registers, and the tile only passes them between threads.
//
// This is the one kernel whose threads cooperate. Its index names a tile, and a Team offers
// `get` and `set` on the tile's storage, and `for_each`, which ends in a barrier.
struct NttLayers {
  static constexpr u32 kGroupBits = 2, kGpuTileBits = 10, kHostTileBits = 11;

  Fr *values;
  u32 size;
  Intake intake;
  Twiddles twiddles;
  u32 root;             // the tree's root node
  u32 low_bit, layers;  // butterflies pair positions that differ in one of these bits
  u32 tile_bits;        // at least `layers` and kGroupBits
};

// `kToCoefficients` goes up the tree, which also doubles the values at each layer.
template <bool kToCoefficients>
struct NttPass : NttLayers {
  static constexpr const char *kName = "ntt_pass";

  template <class Team>
  G16_INLINE void operator()(u32 tile, Team &team) const {
    const u32 column_bits = lesser(tile_bits - layers, low_bit);
    const u32 gap_bits = low_bit - column_bits;
    const u32 origin = (tile >> gap_bits) << (gap_bits + tile_bits) |
                       (tile & ((1u << gap_bits) - 1)) << column_bits;
    const auto position = [=](u32 slot) {
      return origin | (slot >> column_bits) << low_bit | (slot & ((1u << column_bits) - 1));
    };

    const u32 steps = greater(u32(divide_up(layers, kGroupBits)), 1u);
    G16_NO_UNROLL
    for (u32 step = 0; step < steps; step++) {
      // This step's layers pair slots that differ in a bit from `begin` up to `end`.
      const u32 begin = column_bits + kGroupBits * (kToCoefficients ? steps - 1 - step : step);
      const u32 end = lesser(begin + kGroupBits, column_bits + layers);
      const u32 shift = lesser(begin, tile_bits - kGroupBits);
      team.for_each(1u << (tile_bits - kGroupBits), [&](u32 index) {
        const u32 first = (index >> shift) << (shift + kGroupBits) | (index & ((1u << shift) - 1));
        const auto slot = [=](u32 member) { return first | member << shift; };
        Fr group[kGroup];
        if (step == 0) {
          load(group, [&](u32 member) { return position(slot(member)); });
        } else {
          G16_UNROLL
          for (u32 member = 0; member < kGroup; member++) group[member] = team.get(slot(member));
        }

        G16_UNROLL
        for (u32 turn = 0; turn < kGroupBits; turn++) {
          const u32 bit = kToCoefficients ? kGroupBits - 1 - turn : turn;
          if (shift + bit < begin || shift + bit >= end) continue;
          const u32 depth = shift + bit + gap_bits;
          G16_UNROLL
          for (u32 member = 0; member < kGroup / 2; member++) {
            if (member >= 1u << bit) continue;
            const u32 node = root << depth | reverse_bits(position(slot(member)), depth);
            butterflies(group, member, 1u << bit, node);
          }
        }

        G16_UNROLL
        for (u32 member = 0; member < kGroup; member++) {
          if (step + 1 < steps) {
            team.set(slot(member), group[member]);
          } else if (position(slot(member)) < size) {
            values[position(slot(member))] = group[member];
          }
        }
      });
    }
  }

 private:
  static constexpr u32 kGroup = 1 << kGroupBits;

  template <class Position>
  G16_INLINE void load(Fr (&group)[kGroup], const Position &position) const {
    G16_UNROLL
    for (u32 member = 0; member < kGroup; member++) {
      group[member] = position(member) < intake.count ? values[position(member)] : Fr::zero();
    }
    if constexpr (kToCoefficients) {
      G16_UNROLL
      for (u32 member = 0; member < kGroup; member++) {
        if (intake.fault && !group[member].is_reduced()) atomic_min(intake.fault, position(member));
        if (intake.factors && position(member) < intake.count) {
          group[member] = group[member] * intake.factors[position(member)];
        }
      }
    }
  }

  // All those of a group that belong to one node.
  G16_INLINE void butterflies(Fr (&group)[kGroup], u32 first, u32 distance, u32 node) const {
    const auto for_each_pair = [&](const auto &butterfly) {
      G16_UNROLL
      for (u32 pair = 0; pair < kGroup / 2; pair++) {
        const u32 member = first + 2 * pair * distance;
        if (member < kGroup) butterfly(group[member], group[member + distance]);
      }
    };
    const auto twist = [&](u32 index) {
      twiddles.for_each_factor(index, [&](const FixedFactor factor) {
        for_each_pair([&](Fr &, Fr &high) { high = factor.times(high); });
      });
    };
    if constexpr (kToCoefficients) {
      for_each_pair([](Fr &low, Fr &high) {
        const Fr sum = low + high;
        high = high - low;
        low = sum;
      });
      // 1 / T[j] is -T[j'], where j' is j with the bits below its highest flipped.
      if (node != 0) {
        twist(node ^ ((1u << floor_log2(node)) - 1));
      } else {
        for_each_pair([](Fr &, Fr &high) { high = -high; });
      }
    } else {
      twist(node);
      for_each_pair([](Fr &low, Fr &high) {
        const Fr sum = low + high;
        high = low - high;
        low = sum;
      });
    }
  }
};

// h = c_scale c - product_scale product, from bit-reversed order to natural. The scales are plain,
// which takes h out of Montgomery form.
struct CombineQuotient : LightKernel {
  static constexpr const char *kName = "combine_quotient";
  SignedScalar *h;  // may be where c or the product is
  const Fr *c, *product;
  Fr c_scale, product_scale;
  u32 log_size;

  G16_INLINE void operator()(u32 index) const {
    // 256 neighbouring indices vary the four lowest and the four highest bits of the position, so
    // that both sides of the swaps are runs of 16 values.
    const u32 here = log_size < 8
                         ? index
                         : (index >> 4 & 15) << (log_size - 4) | (index >> 8) << 4 | (index & 15);
    const u32 there = reverse_bits(here, log_size);
    // The middle bits decide which side does the swap, so that neighbours decide alike.
    const u32 middle = log_size < 8 ? 0 : ((1u << (log_size - 8)) - 1) << 4;
    const auto rank = [=](u32 position) { return u64(position & middle) << 32 | position; };
    if (rank(there) < rank(here)) return;
    const SignedScalar first = combined(here), second = combined(there);
    h[here] = second;
    h[there] = first;
  }

 private:
  G16_INLINE SignedScalar combined(u32 position) const {
    return SignedScalar::from_plain(
        (c[position] * c_scale - product[position] * product_scale).value);
  }
};

}  // namespace g16
