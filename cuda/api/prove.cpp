#include "api/guard.hpp"
#include "api/handles.hpp"
#include "prover/job.hpp"

using namespace g16;

namespace {

constexpr const char *kPending = "the pending proof";

// The request has its assignments or witnesses already.
std::shared_ptr<Job> start(Job::Request request, size_t count, const g16_scalar *r,
                           const g16_scalar *s, const g16_srs *srs,
                           const g16_start_options *options) {
  request.options = options ? *options : g16_start_options{};
  require_unused(request.options.reserved);
  void *const mutex = request.options.mutex;
  const auto turnstile = mutex ? Handles<Turnstile>::table().find(mutex, "the mutex") : nullptr;
  request.r = r, request.s = s;
  request.count = count, request.mutex = turnstile.get();
  return std::make_shared<Job>(
      Handles<Srs>::table().find(required(srs, "the SRS")->handle, "the SRS"), request);
}

Job::Request request_for(const g16_assignment *assignments, size_t count) {
  if (count == 0) throw Error(G16_ERROR_ARGUMENT, "there are no assignments to prove");
  Job::Request request{};
  request.assignments = required(assignments, "the array of assignments");
  return request;
}

template <class Start>
g16_error start_into(void **pending, const Start &start_job) {
  if (pending) *pending = nullptr;
  return guarded([&] {
    required(pending, "the place for the handle");
    *pending = Handles<Job>::table().add(start_job());
  });
}

// As supraseal-c2's functions take it.
std::shared_ptr<Job> start_plain(const g16_assignment *assignments, size_t count,
                                 const g16_scalar *r, const g16_scalar *s, const g16_srs *srs,
                                 void *mutex, int gpu) {
  const Job::Request request = request_for(assignments, count);
  g16_start_options options{};
  options.mutex = mutex, options.gpu = gpu;
  return start(request, count, required(r, "r"), required(s, "s"), srs, &options);
}

}  // namespace

void *create_gpu_mutex(void) {
  void *mutex = nullptr;
  silenced([&] { mutex = Handles<Turnstile>::table().add(std::make_shared<Turnstile>()); });
  return mutex;
}

void destroy_gpu_mutex(void *mutex) {
  silenced([&] { Handles<Turnstile>::table().remove(mutex, "the mutex"); });
}

g16_error generate_groth16_proofs_c(const g16_assignment *assignments, size_t count,
                                    const g16_scalar *r, const g16_scalar *s, g16_proof *proofs,
                                    const g16_srs *srs, void *mutex, int gpu) {
  return guarded([&] {
    required(proofs, "the place for the proofs");
    start_plain(assignments, count, r, s, srs, mutex, gpu)->finish(proofs, nullptr);
  });
}

g16_error generate_groth16_proofs_start_c(const g16_assignment *assignments, size_t count,
                                          const g16_scalar *r, const g16_scalar *s,
                                          const g16_srs *srs, void *mutex, int gpu,
                                          void **pending) {
  return start_into(pending,
                    [&] { return start_plain(assignments, count, r, s, srs, mutex, gpu); });
}

g16_error g16_start(const g16_assignment *assignments, size_t count, const g16_scalar *r,
                    const g16_scalar *s, const g16_srs *srs, const g16_start_options *options,
                    void **pending) {
  return start_into(
      pending, [&] { return start(request_for(assignments, count), count, r, s, srs, options); });
}

g16_error g16_start_witnesses(void *circuit, const g16_witness *witnesses, size_t count,
                              const g16_scalar *r, const g16_scalar *s, const g16_srs *srs,
                              const g16_start_options *options, void **pending) {
  return start_into(pending, [&] {
    if (count == 0) throw Error(G16_ERROR_ARGUMENT, "there are no witnesses to prove");
    const auto constraints = Handles<Constraints>::table().find(circuit, "the circuit");
    Job::Request request{};
    request.circuit = constraints.get();
    request.witnesses = required(witnesses, "the array of witnesses");
    return start(request, count, r, s, srs, options);
  });
}

g16_error g16_finalize_timed(void *pending, g16_proof *proofs, g16_timings *timings) {
  return guarded([&] {
    const auto job = Handles<Job>::table().remove(pending, kPending);
    job->finish(required(proofs, "the place for the proofs"), timings);
  });
}

g16_error finalize_groth16_proof_c(void *pending, g16_proof *proofs) {
  return g16_finalize_timed(pending, proofs, nullptr);
}

void destroy_pending_proof(void *pending) {
  silenced([&] { Handles<Job>::table().remove(pending, kPending); });
}
