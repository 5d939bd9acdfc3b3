#include "api/guard.hpp"
#include "api/handles.hpp"
#include "prover/batch.hpp"

using namespace g16;

namespace {

constexpr const char *kPending = "the pending proof";

std::shared_ptr<Batch> start(const g16_assignment *assignments, size_t count, const g16_scalar *r,
                             const g16_scalar *s, const g16_srs *srs,
                             const g16_start_options &options) {
  if (count == 0) throw Error(G16_ERROR_ARGUMENT, "there are no assignments to prove");
  require_unused(options.reserved);
  const auto turnstile =
      options.mutex ? Handles<Turnstile>::table().find(options.mutex, "the mutex") : nullptr;
  return std::make_shared<Batch>(
      Handles<Srs>::table().find(required(srs, "the SRS")->handle, "the SRS"),
      Batch::Request{required(assignments, "the array of assignments"), required(r, "r"),
                     required(s, "s"), count, turnstile.get(), options});
}

g16_start_options plain_options(void *mutex, int gpu) {
  g16_start_options options{};
  options.mutex = mutex, options.gpu = gpu;
  return options;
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
    start(assignments, count, r, s, srs, plain_options(mutex, gpu))->finish(proofs, nullptr);
  });
}

g16_error generate_groth16_proofs_start_c(const g16_assignment *assignments, size_t count,
                                          const g16_scalar *r, const g16_scalar *s,
                                          const g16_srs *srs, void *mutex, int gpu,
                                          void **pending) {
  const g16_start_options options = plain_options(mutex, gpu);
  return g16_start(assignments, count, r, s, srs, &options, pending);
}

g16_error g16_start(const g16_assignment *assignments, size_t count, const g16_scalar *r,
                    const g16_scalar *s, const g16_srs *srs, const g16_start_options *options,
                    void **pending) {
  if (pending) *pending = nullptr;
  return guarded([&] {
    required(pending, "the place for the handle");
    *pending = Handles<Batch>::table().add(
        start(assignments, count, r, s, srs, *required(options, "the options")));
  });
}

g16_error g16_finalize_timed(void *pending, g16_proof *proofs, g16_timings *timings) {
  return guarded([&] {
    const auto batch = Handles<Batch>::table().remove(pending, kPending);
    batch->finish(required(proofs, "the place for the proofs"), timings);
  });
}

g16_error finalize_groth16_proof_c(void *pending, g16_proof *proofs) {
  return g16_finalize_timed(pending, proofs, nullptr);
}

void destroy_pending_proof(void *pending) {
  silenced([&] { Handles<Batch>::table().remove(pending, kPending); });
}
