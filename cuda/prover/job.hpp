#pragma once

#include "prover/partition.hpp"
#include "sharing/srs.hpp"

namespace g16 {

// The proofs of one call, between start and finish.
class Job {
 public:
  struct Request {
    const g16_assignment *assignments;  // or else a circuit and its witnesses
    const Constraints *circuit;
    const g16_witness *witnesses;
    const g16_scalar *r, *s;  // null to have them drawn
    size_t count;
    Turnstile *mutex;  // what the options' handle stands for; may be null
    g16_start_options options;
  };

  // Checks the whole request, then does the devices' part. Nothing of the request is kept.
  Job(std::shared_ptr<Srs> srs, const Request &request);

  // Writes nothing unless every proof is good. `timings` may be null.
  void finish(g16_proof *proofs, g16_timings *timings);

 private:
  std::shared_ptr<Srs> srs_;
  std::vector<PendingProof> proofs_;
};

}  // namespace g16
