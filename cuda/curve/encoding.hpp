// Points as a parameter file holds them: uncompressed, big-endian, not in Montgomery form.
#pragma once

#include "curve/point.hpp"

namespace g16 {

enum class PointFault : u32 { kNone, kCompressed, kInfinity, kOutOfRange, kOffCurve, kOffSubgroup };

// Each takes the file's bytes in place of an element, and returns whether they were in range.
G16_INLINE bool decode_in_place(Fp &element) {
  constexpr int kWords = Fp::Plain::kWords;
  Fp::Plain plain{};
  G16_UNROLL
  for (int i = 0; i < kWords; i++) {
    plain.merge_word(i, swap_bytes(element.value.word(kWords - 1 - i)));
  }
  element = Fp::from_plain(plain);
  return Fp{plain}.is_reduced();
}

G16_INLINE bool decode_in_place(Fp2 &element) {
  element = {element.c1, element.c0};
  const bool first = decode_in_place(element.c0), second = decode_in_place(element.c1);
  return first && second;
}

G16_INLINE u32 first_word(const Fp &element) { return element.value.word(0); }
G16_INLINE u32 first_word(const Fp2 &element) { return first_word(element.c0); }

template <class F>
G16_INLINE PointFault decode_in_place(Affine<F> &point) {
  const u32 flags = first_word(point.x);
  if (flags & 0x80) return PointFault::kCompressed;
  if (flags & 0x40) return PointFault::kInfinity;
  const bool x_in_range = decode_in_place(point.x), y_in_range = decode_in_place(point.y);
  if (!x_in_range || !y_in_range) return PointFault::kOutOfRange;
  return point.satisfies_curve() ? PointFault::kNone : PointFault::kOffCurve;
}

G16_INLINE bool is_reduced(const Fp &element) { return element.is_reduced(); }
G16_INLINE bool is_reduced(const Fp2 &element) {
  return element.c0.is_reduced() && element.c1.is_reduced();
}

// For a point that was stored as it lay in memory, and may be infinity.
template <class F>
G16_INLINE PointFault check_stored(const Affine<F> &point) {
  if (!is_reduced(point.x) || !is_reduced(point.y)) return PointFault::kOutOfRange;
  const bool is_point = point.is_infinity() ? point.x.is_zero() : point.satisfies_curve();
  return is_point ? PointFault::kNone : PointFault::kOffCurve;
}

// Each leaves the file's bytes in place of the element.
G16_INLINE void encode_in_place(Fp &element) {
  constexpr int kWords = Fp::Plain::kWords;
  const Fp::Plain plain = element.plain();
  element = {};
  G16_UNROLL
  for (int i = 0; i < kWords; i++) {
    element.value.merge_word(i, swap_bytes(plain.word(kWords - 1 - i)));
  }
}

G16_INLINE void encode_in_place(Fp2 &element) {
  element = {element.c1, element.c0};
  encode_in_place(element.c0), encode_in_place(element.c1);
}

// The point is not infinity.
template <class F>
G16_INLINE void encode_in_place(Affine<F> &point) {
  encode_in_place(point.x), encode_in_place(point.y);
}

}  // namespace g16
