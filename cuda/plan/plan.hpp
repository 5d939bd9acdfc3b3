// What lives where on a device. A plan is a pure function of sizes and a budget.
#pragma once

#include "device/tuning.hpp"
#include "key/shape.hpp"

namespace g16 {

struct Plan {
  // An overlapped workspace is: the witness, a, b, c and then h, scratch. Every base is resident,
  // and the next proof uploads into the first three while this one's sum over h runs.
  //
  // A compact one is two vectors and scratch. Once h has replaced a, all the rest becomes
  // staging areas and scratch, and what streams passes through them in about `slices` slices.
  bool overlapped;
  PerQuery<bool> resident;
  size_t slices;
  size_t workspace_bytes;
  size_t total_bytes;

  bool streams_witness_bases() const {
    return !(resident[kL] && resident[kA] && resident[kB1] && resident[kB2]);
  }

  bool streams_bases() const { return !resident[kH] || streams_witness_bases(); }
};

// The most that one slice covers.
struct SliceSize {
  SliceSize(const Shape &shape, size_t slices);

  size_t witness_words;
  PerQuery<size_t> points;
};

// The fewest whose staging areas leave fair scratch in the room that follows h.
size_t count_slices(const Shape &shape, const PerQuery<bool> &resident, size_t room,
                    const Tuning &tuning);

size_t least_budget(const Shape &shape, const Tuning &tuning);

// The budget is at least `least_budget`.
Plan plan_memory(const Shape &shape, size_t budget, const Tuning &tuning);

// What to plan for, given the bytes that are free or already ours, and a limit (0 for none). Leaves
// headroom for preemptors and other programs unless the proof needs it. Throws if even that is too
// little.
size_t choose_budget(const Shape &shape, size_t available, size_t limit, const Tuning &tuning);

}  // namespace g16
