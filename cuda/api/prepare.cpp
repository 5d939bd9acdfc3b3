#include "prepare/prepare.hpp"

#include "api/guard.hpp"
#include "api/handles.hpp"
#include "support/settings.hpp"

using namespace g16;

g16_error g16_prepare_key(const char *path, void *circuit, const g16_prepare_options *options) {
  return guarded([&] {
    const g16_prepare_options chosen = *required(options, "the pointer to the options");
    require_unused(chosen.reserved);
    required(chosen.write, "the write callback");
    const ParamsFile file(required(path, "the path"));
    const auto constraints = Handles<Constraints>::table().find(circuit, "the circuit");
    const int backend = settings::backend(chosen.backend);
    const bool on_gpu = backend == G16_BACKEND_CUDA;

    PrepareRequest request;
    request.write = [&](const void *bytes, size_t count) {
      if (!chosen.write(chosen.context, bytes, count)) throw cancellation();
    };
    request.progress = [&](u64 done, u64 total) {
      if (chosen.progress && !chosen.progress(chosen.context, done, total)) throw cancellation();
    };
    request.limit_bytes =
        chosen.memory_limit != 0 || !on_gpu ? chosen.memory_limit : settings::memory_limit();
    // Enough to fill the device, and little enough that a cancel is soon seen.
    request.tile_bits = on_gpu ? 22 : 12;
    prepare_key(file, *constraints, SharedDevice::at(backend, chosen.gpu), request);
  });
}
