// Decodes and checks the points of a parameter file where they lie.
#pragma once

#include "curve/encoding.hpp"
#include "curve/subgroup.hpp"
#include "kernels/mixing.hpp"
#include "kernels/traits.hpp"

namespace g16 {

struct DecodeReport {
  static constexpr u32 kFaultBits = 3;

  u64 fault;  // the least of (point index << kFaultBits | PointFault), or kNoFault
  u64 checksum;

  G16_INLINE void note(u64 index, PointFault kind) {
    atomic_min(&fault, index << kFaultBits | u64(kind));
  }

  size_t index() const { return fault >> kFaultBits; }
  PointFault kind() const { return PointFault(fault % (1 << kFaultBits)); }
};

// Each index takes kRun points. The checksum is a sum of keyed hashes of (position, bytes), so it
// does not depend on how a section is cut up. A faulty point becomes infinity.
template <class F>
struct DecodePoints : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "decode_g1" : "decode_g2";
  static constexpr u32 kRun = 8;
  Affine<F> *points;
  u32 count;
  u64 first_position, key;
  DecodeReport *report;
  bool are_encoded = true;  // or else they are stored as they lie in memory

  G16_INLINE void operator()(u32 index) const {
    u64 checksum = 0;
    G16_NO_UNROLL
    for (u32 at = index * kRun; at < lesser(count, (index + 1) * kRun); at++) {
      const u64 position = first_position + at;
      Affine<F> point = points[at];
      checksum += absorb(absorb(stir(key + position), point.x), point.y);
      const PointFault fault = are_encoded ? decode_in_place(point) : check_stored(point);
      if (fault != PointFault::kNone) report->note(position, fault), point = {};
      points[at] = point;
    }
    atomic_add(&report->checksum, checksum);
  }
};

// Follows DecodePoints, whose faults come first in the report. Each index takes one point.
template <class F>
struct CheckSubgroup : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "subgroup_g1" : "subgroup_g2";
  const Affine<F> *points;
  u64 first_position;
  DecodeReport *report;

  G16_INLINE void operator()(u32 index) const {
    if (!is_in_subgroup(points[index])) {
      report->note(first_position + index, PointFault::kOffSubgroup);
    }
  }
};

}  // namespace g16
