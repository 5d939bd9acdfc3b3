#pragma once

#include "sharing/uploads.hpp"
#include "witness/witness.hpp"

namespace g16 {

// Where a, b and c come from. Ask for each in order, when the one before is used up. It is then at
// its place in the plan, and kernels may be run.
class Rows {
 public:
  virtual ~Rows() = default;

  virtual Fr *a() = 0;
  virtual Fr *b() = 0;
  virtual Fr *c() = 0;

  // With a prepared key, a is shifted, and this takes the place of `c`. It gives b again, some rows
  // at a time, to work that may only use the queue.
  using RowUser = std::function<void(size_t first_row, size_t count, const Fr *values)>;
  virtual void b_again(const RowUser &) {
    throw Error(G16_ERROR_INTERNAL, "an assignment was given a prepared key");
  }

  // For a plan in which c has a place of its own, once the lease has entered its kernels.
  virtual void request_c_early() {}
};

// Begins the uploads, of an assignment's vectors or of what evaluates a packed witness.
std::unique_ptr<Rows> request_rows(Lease &lease, Uploads &uploads, const Witness &witness,
                                   g16_timings &timings);

// Throws unless the circuit could be that of the parameters, and is that of their prepared key.
void require_fit(const Constraints &circuit, const Parameters &params);

// For the plan of a job whose witnesses have at most this many other values.
JobSizes job_sizes(const Constraints &circuit, size_t others, bool prepared, bool without_b_g1);

}  // namespace g16
