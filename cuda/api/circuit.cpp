#include "api/guard.hpp"
#include "api/handles.hpp"
#include "circuit/host_assignment.hpp"
#include "prover/batch.hpp"
#include "setup/setup.hpp"
#include "support/settings.hpp"

using namespace g16;

namespace {

constexpr const char *kCircuit = "the circuit";

Handles<Constraints> &circuits() { return Handles<Constraints>::table(); }

template <class Options>
const Options &checked_options(const Options *options) {
  for (const u64 word : required(options, "the pointer to the options")->reserved) {
    if (word != 0) throw Error(G16_ERROR_ARGUMENT, "the options' reserved words are not zero");
  }
  return *options;
}

// In a batch, an error says which witness it is about.
void for_each_witness(size_t count, const std::function<void(size_t)> &body) {
  for (size_t index = 0; index < count; index++) {
    try {
      body(index);
    } catch (const Error &error) {
      if (count == 1) throw;
      throw Error(error.code(), "witness ", index, ": ", error.what());
    }
  }
}

std::vector<HostAssignment> evaluate_on_host(const Constraints &circuit,
                                             const g16_witness *witnesses, size_t count) {
  std::vector<PackedWitness> checked;
  for_each_witness(count, [&](size_t index) { checked.emplace_back(witnesses[index], circuit); });
  std::vector<HostAssignment> evaluated;
  for_each_witness(count, [&](size_t index) { evaluated.emplace_back(circuit, checked[index]); });
  return evaluated;
}

}  // namespace

g16_error g16_create_circuit(const g16_constraints *constraints, void **circuit) {
  if (circuit) *circuit = nullptr;
  return guarded([&] {
    required(circuit, "the place for the circuit");
    required(constraints, "the pointer to the constraints");
    *circuit = circuits().add(std::make_shared<Constraints>(*constraints));
  });
}

void g16_destroy_circuit(void *circuit) {
  silenced([&] { circuits().remove(circuit, kCircuit); });
}

g16_error g16_start_witnesses(void *circuit, const g16_witness *witnesses, size_t count,
                              const g16_scalar *r, const g16_scalar *s, const g16_srs *srs,
                              const g16_start_options *options, void **pending) {
  if (pending) *pending = nullptr;
  return guarded([&] {
    required(pending, "the place for the handle");
    if (count == 0) throw Error(G16_ERROR_ARGUMENT, "there are no witnesses to prove");
    required(witnesses, "the array of witnesses"), required(r, "r"), required(s, "s");
    const g16_start_options chosen = options ? checked_options(options) : g16_start_options{};
    const auto constraints = circuits().find(circuit, kCircuit);
    const auto params = Handles<Srs>::table().find(required(srs, "the SRS")->handle, "the SRS");
    const auto mutex =
        chosen.mutex ? Handles<Turnstile>::table().find(chosen.mutex, "the mutex") : nullptr;
    if (chosen.gpu != -1) require_device(params->backend(), chosen.gpu);
    constraints->require_fit(params->params()->shape());

    const std::vector<HostAssignment> evaluated = evaluate_on_host(*constraints, witnesses, count);
    std::vector<g16_assignment> assignments;
    for (const HostAssignment &one : evaluated) assignments.push_back(one.assignment());
    const Batch::Request request{assignments.data(), r, s, count, mutex.get(), chosen.gpu};
    *pending = Handles<Batch>::table().add(std::make_shared<Batch>(params, request));
  });
}

g16_error g16_setup(void *circuit, const g16_setup_options *options) {
  return guarded([&] {
    const g16_setup_options chosen = checked_options(options);
    required(chosen.write, "the write callback");
    const auto constraints = circuits().find(circuit, kCircuit);
    const int backend = settings::backend(chosen.backend), gpu = chosen.gpu == -1 ? 0 : chosen.gpu;
    require_device(backend, gpu);
    const auto write = [&](const void *bytes, size_t count) {
      if (chosen.write(chosen.context, bytes, count)) return;
      throw Error(G16_ERROR_CANCELLED, "the setup was cancelled by its write callback");
    };
    const size_t limit_bytes = backend == G16_BACKEND_CUDA ? settings::memory_limit() : 0;
    make_parameters(*constraints, *Station::all(backend)[gpu], {write, limit_bytes});
  });
}
