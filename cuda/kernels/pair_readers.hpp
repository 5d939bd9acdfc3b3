// The ways in which AddPairs reads a list of points. A reader walks over pairs `stride` apart:
// `arrive`, then read coordinates of side 0 and 1, then `advance`. Past the end it reads the last.
#pragma once

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#include "kernels/digits.hpp"

namespace g16 {

template <class F>
G16_INLINE F with_sign_of(u32 entry, F y) {
  if (entry & kNegatedEntry) y = -y;
  return y;
}

// Either bases picked and negated by entries, or plain arrays of x and of y.
template <class F>
struct PointList {
  const F *xs, *ys;
  const u32 *entries;

  static PointList of_bases(const Affine<F> *bases, const u32 *entries) {
    return {&bases->x, &bases->y, entries};
  }

  // A base is its x and then its y. The shift also drops the sign.
  G16_INLINE const F *base(u32 entry) const { return xs + (entry << 1); }

  G16_INLINE Affine<F> operator[](u32 index) const {
    if (!entries) return {xs[index], ys[index]};
    const F *picked = base(entries[index]);
    return {picked[0], with_sign_of(entries[index], picked[1])};
  }
};

template <class F>
class ArrayReader {
 public:
  G16_INLINE ArrayReader(const PointList<F> &list, u32 pairs, u32 first, i32 stride, bool)
      : list_(list), last_(pairs - 1), pair_(first), stride_(stride) {}

  G16_INLINE void arrive() const {}
  G16_INLINE F x(u32 side) const { return list_.xs[2 * lesser(pair_, last_) + side]; }
  G16_INLINE F y(u32 side) const { return list_.ys[2 * lesser(pair_, last_) + side]; }
  G16_INLINE void advance(bool) { pair_ += stride_; }

 private:
  const PointList<F> &list_;
  u32 last_, pair_;
  i32 stride_;
};

// Bases lie at random, so they are asked for ahead of time.
//
// A GPU serves a fixed number of scattered requests a second, whatever their size. So the lanes of
// a warp fetch each base together, in one request, into shared memory.
template <class F>
class BaseReader {
 public:
  G16_INLINE BaseReader(const PointList<F> &list, u32 pairs, u32 first, i32 stride, bool with_y)
      : list_(list), last_(pairs - 1), pair_(first), stride_(stride), with_y_(with_y) {
    next_ = entries_of(pair_);
    advance(true);
  }

  G16_INLINE void arrive() const {
#ifdef __CUDA_ARCH__
    __pipeline_wait_prior(0);
    __syncwarp();
#endif
  }

  G16_INLINE F x(u32 side) const { return fetched(side)[0]; }
  G16_INLINE F y(u32 side) const { return with_sign_of(now_.of[side], fetched(side)[1]); }

  G16_INLINE void advance(bool has_next) {
    if (!has_next) return;
    now_ = next_;
    pair_ += stride_;
    next_ = entries_of(pair_);
    fetch();
  }

 private:
  struct Entries {
    u32 of[2];
  };

  G16_INLINE Entries entries_of(u32 pair) const {
    const u32 *both = list_.entries + 2 * lesser(pair, last_);
    return {both[0], both[1]};
  }

#ifdef __CUDA_ARCH__
  static constexpr u32 kLanes = 32, kPieceBytes = 16;

  __device__ __forceinline__ static Affine<F> *slot(u32 side, u32 thread) {
    __shared__ Affine<F> slots[2][AffineKernel<F>::kBlockThreads];
    return &slots[side][thread];
  }

  __device__ __forceinline__ const F *fetched(u32 side) const {
    return &slot(side, threadIdx.x)->x;
  }

  __device__ __forceinline__ void fetch() const {
    // A power of two of lanes serves one base, and the last quarter of them has nothing to fetch.
    const u32 pieces = (with_y_ ? 2 : 1) * sizeof(F) / kPieceBytes, team = pieces / 3 * 4;
    const u32 lane = threadIdx.x % kLanes, offset = lane % team * kPieceBytes;
    __syncwarp();
    G16_UNROLL
    for (u32 side = 0; side < 2; side++) {
      G16_UNROLL
      for (u32 round = 0; round < team; round++) {
        const u32 owner = round * (kLanes / team) + lane / team;
        const F *base = list_.base(__shfl_sync(~0u, now_.of[side], owner));
        u8 *target = reinterpret_cast<u8 *>(slot(side, threadIdx.x - lane + owner));
        if (lane % team < pieces) {
          __pipeline_memcpy_async(target + offset, reinterpret_cast<const u8 *>(base) + offset,
                                  kPieceBytes);
        }
      }
    }
    __pipeline_commit();
  }
#else
  const F *fetched(u32 side) const { return list_.base(now_.of[side]); }

  void fetch() const {
    constexpr i32 kLookAhead = 8;
    for (const u32 entry : entries_of(pair_ + kLookAhead * stride_).of) {
      const char *base = reinterpret_cast<const char *>(list_.base(entry));
      for (size_t at = 0; at < sizeof(Affine<F>); at += 64) __builtin_prefetch(base + at);
      __builtin_prefetch(base + sizeof(Affine<F>) - 1);
    }
  }
#endif

  const PointList<F> &list_;
  u32 last_, pair_;
  i32 stride_;
  bool with_y_;
  Entries now_, next_;
};

}  // namespace g16
