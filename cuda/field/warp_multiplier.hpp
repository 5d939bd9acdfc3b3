// Products that all lanes of a warp make at once. On Hopper, tensor cores do most of the reduction.
//
// Montgomery's reduction divides a product's low half by 2^384, which is linear in its bytes: byte
// k stands for 2^(8 k - 352) modulo p, and one ordinary row divides by the last 2^32. For a warp
// that is a product of two matrices of bytes, of which one is constant.
#pragma once

#include "field/fp2.hpp"

namespace g16 {

// Every warp of a block that has work makes one. All of its lanes then make the same calls.
template <class F>
struct WarpMultiplier {
  G16_INLINE F times_to_factor(const F &a, const F &b) const { return a.times_to_factor(b); }
  G16_INLINE F times(const F &a, const F &b) const { return a * b; }
  G16_INLINE F squared(const F &a) const { return a.squared(); }
};

#ifdef __CUDACC__

// The constant matrix, as the lanes hold it: 18 words of each, in quads.
struct ByteWeights {
  static constexpr int kQuads = 5;
  alignas(16) u32 words[kQuads][32][4];

  static constexpr ByteWeights make() {
    constexpr Fp::Plain modulus = Fp::Plain::modulus();
    u32 weights[48][12]{};
    for (int k = 44; k < 48; k++) weights[k][0] = 1u << 8 * (k - 44);
    for (int k = 44; k-- > 0;) {
      const u64 factor = u8(weights[k + 1][0] * FpModulus::kMinusInverse);
      u64 sum = 0;
      for (int i = 0; i <= 12; i++, sum >>= 32) {
        if (i < 12) sum += weights[k + 1][i] + factor * modulus.word(i);
        if (i > 0) weights[k][i - 1] |= u32(sum) << 24;
        if (i < 12) weights[k][i] = u32(sum) >> 8;
      }
    }
    // The columns are shuffled, so that a lane gets twelve neighbouring bytes of a sum.
    ByteWeights made{};
    for (int lane = 0; lane < 32; lane++) {
      for (int word = 0; word < 18; word++) {
        const int tile = word < 12 ? word / 2 : word - 12, third = word < 12 ? word % 2 : 2;
        const int byte = lane / 8 * 12 + 2 * tile + lane / 4 % 2;
        for (int at = 0; at < 4; at++) {
          const u32 weight = weights[16 * third + lane % 4 * 4 + at][byte / 4];
          made.words[word / 4][lane][word % 4] |= (weight >> byte % 4 * 8 & 0xff) << 8 * at;
        }
      }
    }
    return made;
  }
};

static __device__ const ByteWeights kByteWeights = ByteWeights::make();

#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900

template <>
struct WarpMultiplier<Fp> {
  static constexpr u32 kMostWarpsInBlock = 4;

  __device__ __forceinline__ WarpMultiplier() {
    for (int quad = 0; threadIdx.x < 32 && quad < ByteWeights::kQuads; quad++) {
      weights(quad) = reinterpret_cast<const uint4 &>(kByteWeights.words[quad][lane()]);
    }
    __syncthreads();
  }

  __device__ __forceinline__ Fp times_to_factor(const Fp &a, const Fp &b) const {
    return {reduce(wide_product(a.value, b.value))};
  }
  __device__ __forceinline__ Fp times(const Fp &a, const Fp &b) const {
    return Fp::reduced(times_to_factor(a, b).value);
  }
  __device__ __forceinline__ Fp squared(const Fp &a) const {
    return Fp::reduced(reduce(wide_square(a.value)));
  }

 private:
  using Wide = WideInteger<FpModulus>;

  // Between the quarters of the lanes' sums. Two more than a warp avoids bank conflicts.
  static constexpr u32 kStride = 34;

  __device__ __forceinline__ static u32 lane() { return threadIdx.x % 32; }

  __device__ __forceinline__ static uint4 *exchange() {
    __shared__ uint4 quads[kMostWarpsInBlock][4 * kStride];
    return quads[threadIdx.x / 32];
  }

  __device__ __forceinline__ static uint4 &weights(int quad) {
    __shared__ uint4 quads[ByteWeights::kQuads][32];
    return quads[quad][lane()];
  }

  // Below twice the modulus, for a product of two such numbers.
  __device__ __forceinline__ static Fp::Plain reduce(const Wide &product) {
    u32 rows[2][6];
    spread(product, rows);
    u32 columns[4 * ByteWeights::kQuads];
    G16_UNROLL
    for (int quad = 0; quad < ByteWeights::kQuads; quad++) {
      const uint4 four = weights(quad);
      u32 *const out = columns + 4 * quad;
      out[0] = four.x, out[1] = four.y, out[2] = four.z, out[3] = four.w;
    }
    G16_UNROLL
    for (u32 half = 0; half < 2; half++) weigh(rows[half], columns, exchange() + 16 * half);
    __syncwarp();
    return finish(product);
  }

  // Makes each lane's low half a row of bytes, in two matrices of sixteen rows.
  __device__ __forceinline__ static void spread(const Wide &product, u32 (&rows)[2][6]) {
    __syncwarp();
    G16_UNROLL
    for (int third = 0; third < 3; third++) {
      const u32 *const limb = product.limb + 4 * third;
      exchange()[3 * lane() + third] = {limb[0], limb[1], limb[2], limb[3]};
    }
    __syncwarp();
    G16_UNROLL
    for (u32 half = 0; half < 2; half++) {
      const uint4 *const row = exchange() + 3 * (16 * half + lane() % 16);
      u32(&to)[6] = rows[half];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                   : "r"(u32(__cvta_generic_to_shared(row + lane() / 16)))
                   : "memory");
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                   : "=r"(to[4]), "=r"(to[5])
                   : "r"(u32(__cvta_generic_to_shared(row + 2)))
                   : "memory");
    }
    __syncwarp();
  }

  // Leaves a quarter of two rows' sums, each as three words and their overflow.
  __device__ __forceinline__ static void weigh(const u32 (&rows)[6], const u32 *columns,
                                               uint4 *out) {
    u32 pairs[2][6];  // of bytes, with overflows of their own
    G16_UNROLL
    for (int tile = 0; tile < 6; tile++) {
      u32 sums[4];
      asm volatile(
          "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
          "{%8, %9}, {0, 0, 0, 0};"
          : "=r"(sums[0]), "=r"(sums[1]), "=r"(sums[2]), "=r"(sums[3])
          : "r"(rows[0]), "r"(rows[1]), "r"(rows[2]), "r"(rows[3]), "r"(columns[2 * tile]),
            "r"(columns[2 * tile + 1]));
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
          "{%0, %1, %2, %3};"
          : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
          : "r"(rows[4]), "r"(rows[5]), "r"(columns[12 + tile]));
      pairs[0][tile] = sums[0] + (sums[1] << 8), pairs[1][tile] = sums[2] + (sums[3] << 8);
    }
    G16_UNROLL
    for (u32 row = 0; row < 2; row++) {
      const u32(&pair)[6] = pairs[row];
      CarryChain chain;
      out[lane() % 4 * kStride + 8 * row + lane() / 4] = {
          chain.add(pair[0], pair[1] << 16, true),
          chain.add(pair[2], __funnelshift_l(pair[1], pair[3], 16)),
          chain.add(pair[4], __funnelshift_l(pair[3], pair[5], 16)), chain.add(pair[5] >> 16, 0)};
    }
  }

  // The lane's sum and the product's high half are even + 2^32 odd, as in MontgomerySum.
  __device__ __forceinline__ static Fp::Plain finish(const Wide &product) {
    constexpr Fp::Plain modulus = Fp::Plain::modulus();
    u32 even[13], overflows[13] = {}, odd[12];
    G16_UNROLL
    for (int quarter = 0; quarter < 4; quarter++) {
      const uint4 four = exchange()[quarter * kStride + lane()];
      u32 *const out = even + 3 * quarter;
      out[0] = four.x, out[1] = four.y, out[2] = four.z, overflows[3 * quarter + 3] = four.w;
    }
    even[12] = 0;
    CarryChain chain;
    G16_UNROLL
    for (int i = 3; i < 13; i++) even[i] = chain.add(even[i], overflows[i], i == 3);

    const u32 factor = even[0] * u32(FpModulus::kMinusInverse);
    G16_UNROLL
    for (int i = 0; i < 12; i += 2) {
      odd[i] = product.limb[12 + i], odd[i + 1] = product.limb[13 + i];
      chain.multiply_add(odd[i], odd[i + 1], modulus.limb[i + 1], factor, i == 0);
    }
    G16_UNROLL
    for (int i = 0; i < 12; i += 2) {
      chain.multiply_add(even[i], even[i + 1], modulus.limb[i], factor, i == 0);
    }
    even[12] = chain.add(even[12], 0);
    Fp::Plain sum;
    G16_UNROLL
    for (int i = 0; i < 12; i++) sum.limb[i] = chain.add(odd[i], even[i + 1], i == 0);
    return sum;
  }
};

#endif

}  // namespace g16
