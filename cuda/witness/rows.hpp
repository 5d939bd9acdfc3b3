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

  // For a plan in which c has a place of its own, once the lease has entered its kernels.
  virtual void request_c_early() {}
};

// Begins the uploads, of an assignment's vectors or of what evaluates a packed witness.
std::unique_ptr<Rows> request_rows(Lease &lease, Uploads &uploads, const Witness &witness,
                                   g16_timings &timings);

// For the plan of a job whose witnesses have at most this many other values.
JobSizes job_sizes(const Constraints &circuit, size_t others);

}  // namespace g16
