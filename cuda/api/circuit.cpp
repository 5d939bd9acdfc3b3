#include "api/guard.hpp"
#include "api/handles.hpp"
#include "setup/setup.hpp"
#include "support/settings.hpp"

using namespace g16;

namespace {

constexpr const char *kCircuit = "the circuit";

Handles<Constraints> &circuits() { return Handles<Constraints>::table(); }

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

g16_error g16_setup(void *circuit, const g16_setup_options *options) {
  return guarded([&] {
    const g16_setup_options chosen = *required(options, "the pointer to the options");
    require_unused(chosen.reserved);
    required(chosen.write, "the write callback");
    const auto constraints = circuits().find(circuit, kCircuit);
    const int backend = settings::backend(chosen.backend);
    const auto write = [&](const void *bytes, size_t count) {
      if (chosen.write(chosen.context, bytes, count)) return;
      throw Error(G16_ERROR_CANCELLED, "the setup was cancelled by its write callback");
    };
    const size_t limit_bytes = backend == G16_BACKEND_CUDA ? settings::memory_limit() : 0;
    make_parameters(*constraints, SharedDevice::at(backend, chosen.gpu), {write, limit_bytes});
  });
}
