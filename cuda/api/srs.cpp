#include "sharing/srs.hpp"

#include <utility>

#include "api/guard.hpp"
#include "api/handles.hpp"
#include "setup/params_check.hpp"
#include "support/settings.hpp"
#include "witness/rows.hpp"

using namespace g16;

namespace {

// Callers of supraseal-c2 cannot try again without synthesising again. Ours can, on any device.
constexpr double kDropInWaitSeconds = 300;

Handles<Srs> &handles() { return Handles<Srs>::table(); }

std::shared_ptr<Srs> find(const g16_srs *srs) {
  return handles().find(required(srs, "the SRS")->handle, "the SRS");
}

JobSizes expected_job(const g16_srs_options &options, const Parameters &params) {
  if (!options.circuit && !options.prepared_path) return {};
  const auto circuit = Handles<Constraints>::table().find(options.circuit, "the circuit");
  require_fit(*circuit, params);
  return job_sizes(*circuit, 0, params.prepared().has_value(), true);
}

g16_error open_into(g16_srs *out, const char *path, const g16_srs_options &options, bool cache,
                    double usual_wait) {
  if (out) out->handle = nullptr;
  return guarded([&] {
    required(out, "the place for the SRS");
    require_unused(options.reserved);
    const auto guess = [&](const Parameters &params) { return expected_job(options, params); };
    out->handle =
        handles().add(Srs::open(required(path, "the path"), options, cache, usual_wait, guess));
  });
}

}  // namespace

g16_error create_SRS(g16_srs *out, const char *path, bool cache) {
  g16_srs_options options{};
  options.gpu = -1;
  return open_into(out, path, options, cache, kDropInWaitSeconds);
}

g16_error g16_open_srs(g16_srs *out, const char *path, const g16_srs_options *options) {
  return open_into(out, path, options ? *options : g16_srs_options{}, false, 0);
}

g16_srs clone_SRS(const g16_srs *srs) {
  g16_srs clone{};
  silenced([&] { clone.handle = handles().add(find(srs)); });
  return clone;
}

void evict_SRS(const g16_srs *srs) {
  silenced([&] { find(srs)->evict(); });
}

void drop_SRS(g16_srs *srs) {
  if (!srs) return;
  silenced([&] { handles().remove(std::exchange(srs->handle, nullptr), "the SRS"); });
}

g16_error g16_wait_for_load(const g16_srs *srs, double seconds, g16_load_progress *progress) {
  return guarded([&] { *required(progress, "progress") = find(srs)->wait_for_load(seconds); });
}

g16_error g16_read_params_info(const char *path, g16_params_info *info) {
  return guarded([&] {
    const ParamsFile file(required(path, "the path"));
    const auto &points = file.shape().points;
    *required(info, "info") = {
        file.shape().inputs,   points[kH], points[kL], points[kA], points[kB1], file.size(),
        file.trailing_bytes(), {}};
  });
}

g16_error g16_check_params(const char *path, const g16_check_options *options) {
  return guarded([&] {
    const g16_check_options chosen = options ? *options : g16_check_options{};
    require_unused(chosen.reserved);
    const ParamsFile file(required(path, "the path"));
    const int backend = settings::backend(chosen.backend);
    const auto observe = [&](const void *bytes, size_t count) {
      if (chosen.observe && !chosen.observe(chosen.context, bytes, count)) throw cancellation();
    };
    // Enough to fill the device, and little enough that a cancel is soon seen.
    const size_t piece_bytes = backend == G16_BACKEND_CUDA ? 32 << 20 : 1 << 20;
    check_params(file, SharedDevice::at(backend, chosen.gpu),
                 {chosen.subgroups, piece_bytes, observe});
  });
}
