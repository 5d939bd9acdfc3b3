// What a job takes of a device and of the host, and where each thing lies in the workspace.
// A plan is a pure function of sizes and free memory.
#pragma once

#include "device/tuning.hpp"
#include "key/shape.hpp"

namespace g16 {

// A circuit, and its largest witness. All zeros for assignments, which bring their own a, b and c.
struct JobSizes {
  u64 circuit_id;
  size_t rows;
  size_t matrix_bytes, block_bytes;  // all, and the largest block
  // With two vectors, a second pass makes c, or for a prepared key b again.
  size_t second_pass_bytes;
  size_t evaluation_bytes;  // scratch for any block
  // A run's window is the range of aux words that its terms read.
  size_t widest_window, all_windows;
  size_t others;  // values that are neither 0 nor 1
  bool prepared;
  bool without_b_g1;  // as proofs are whose blinding the library draws

  bool has_circuit() const { return circuit_id != 0; }

  // Whether a plan for this job serves the other too.
  bool covers(const JobSizes &other) const {
    return circuit_id == other.circuit_id && others >= other.others &&
           (!without_b_g1 || other.without_b_g1);
  }
};

// The device memory that may be planned for.
struct Offer {
  size_t free_bytes;            // or already ours
  size_t limit_bytes;           // 0 for none
  size_t ceiling = ~size_t(0);  // lowered when an allocation has failed
  bool bases_first = false;     // would rather evaluate on the host than stream a base
};

// The most that one slice of the witness sums covers.
struct SliceSize {
  size_t witness_words;
  PerQuery<size_t> points;  // for H, those of a piece
  size_t witnesses;         // that are summed at once
  size_t values;            // of them all; of packed ones, only the inputs and other values count
};

struct Span {
  size_t offset, bytes;
};

struct Plan {
  bool prepared;            // H and L are the prepared key's
  PerQuery<size_t> points;  // that the job uses
  PerQuery<bool> resident;  // the other bases stream
  bool evaluates_on_host;   // a last resort; the rest is then a plan for assignments
  bool whole_witness;       // or else each run comes with its window

  // The workspace begins with an inbox, which the next proof fills during this one's sum over h.
  // A circuit's matrices stay there. Otherwise they stream, two blocks at a time.
  bool overlapped;
  bool witness_first;  // an assignment's witness is summed while a and b arrive

  // c may be where b is, and h is where a or c is. `sums` takes over all that is free once h is
  // made, and what streams passes through it in about `slices` slices. The first piece of H has the
  // end of the workspace, and may arrive during the transforms if they leave that alone.
  Span matrices, witness, a, b, c, evaluation, transforms, h, sums, first_piece;
  size_t slices;
  SliceSize slice;

  // Many witnesses keep the multiplier busy without h, and are summed sooner in larger slices. So
  // where their bases stream, they go first and have the vectors' room too. Otherwise it is empty.
  Span sums_apart;
  SliceSize slice_apart;

  size_t least_budget, budget;
  size_t workspace_bytes, device_bytes;
  size_t host_key_bytes;     // those that stream, if the host may copy them all
  size_t host_matrix_bytes;  // likewise
  size_t host_work_bytes;
  size_t upload_bytes;         // for a proof on its own
  size_t shared_upload_bytes;  // of those, what proofs that are made together send only once

  bool keeps_c() const { return c.offset != b.offset; }
  bool streams_bases() const { return host_key_bytes > 0; }
  bool sends_h_early() const { return transforms.offset + transforms.bytes <= first_piece.offset; }
  bool shares_work() const { return shared_upload_bytes > 0 || slice.witnesses > 1; }
  bool sums_first(size_t witnesses) const { return sums_apart.bytes > 0 && witnesses >= 4; }
  const SliceSize &slice_for(size_t witnesses) const {
    return sums_first(witnesses) ? slice_apart : slice;
  }
  size_t bytes(Query query) const { return points[query] * point_bytes(query); }
};

// Leaves headroom for preemptors and other programs, unless the job needs it. Throws
// G16_ERROR_MEMORY if even that is too little.
Plan make_plan(const Shape &shape, const JobSizes &job, const Offer &offer, const Tuning &tuning);

// How many bases of each query a job uses.
PerQuery<size_t> points_of(const Shape &shape, const JobSizes &job);

// Of a packed witness: its inputs, and these words of aux with up to `others` other values.
size_t window_bytes(const Shape &shape, size_t words, size_t others);

}  // namespace g16
