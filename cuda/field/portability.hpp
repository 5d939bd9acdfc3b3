// Lets one source serve as host code and as device code.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define G16_INLINE __host__ __device__ __forceinline__
#define G16_OUTLINE __host__ __device__ __noinline__ inline
#else
#define G16_INLINE inline
#define G16_OUTLINE __attribute__((noinline)) inline
#endif

#if defined(__CUDA_ARCH__)
#define G16_UNROLL _Pragma("unroll")
#define G16_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define G16_UNROLL
#define G16_NO_UNROLL
#else
#define G16_UNROLL _Pragma("GCC unroll 32")
#define G16_NO_UNROLL
#endif

// The emulated GPU of the tests runs the device's limb arithmetic on the host.
#if defined(__CUDA_ARCH__) || defined(G16_EMULATED_GPU)
#define G16_PTX_LIMBS 1
#endif

namespace g16 {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using std::size_t;

// Both widths give a field element the same bytes.
#ifdef G16_PTX_LIMBS
using Limb = u32;
#else
using Limb = u64;
#endif
constexpr int kLimbBits = 8 * sizeof(Limb);

template <class T>
G16_INLINE constexpr T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
G16_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

G16_INLINE constexpr size_t divide_up(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

G16_INLINE constexpr size_t round_up(size_t value, size_t unit) {
  return divide_up(value, unit) * unit;
}

G16_INLINE u32 count_ones(u64 word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

// The position of the highest set bit. `value` is not zero.
G16_INLINE u32 floor_log2(u32 value) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(value);
#else
  return 31 - __builtin_clz(value);
#endif
}

G16_INLINE u32 swap_bytes(u32 word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

// Reverses the low `bits` bits, of which there may be none.
G16_INLINE u32 reverse_bits(u32 value, u32 bits) {
#ifdef __CUDA_ARCH__
  value = __brev(value);
#else
  value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
  value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
  value = swap_bytes((value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f));
#endif
  return u32(u64(value) >> (32 - bits));
}

G16_INLINE void atomic_add(u64 *target, u64 value) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long *>(target), value);
#else
  __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

G16_INLINE void atomic_min(u64 *target, u64 value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<unsigned long long *>(target), value);
#else
  u64 seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

}  // namespace g16
