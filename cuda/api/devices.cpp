#include "api/guard.hpp"
#include "sharing/shared_device.hpp"
#include "support/settings.hpp"

using namespace g16;

uint32_t g16_abi_version(void) { return G16_ABI_VERSION; }

g16_error g16_default_backend(int *backend) {
  return guarded([&] { *required(backend, "backend") = settings::backend(G16_BACKEND_DEFAULT); });
}

g16_error g16_device_count(int backend, int *count) {
  if (count) *count = 0;
  return guarded(
      [&] { *required(count, "count") = backend_of(settings::backend(backend)).device_count(); });
}

g16_error g16_describe_device(int backend, int index, g16_device_info *info) {
  return guarded([&] {
    const int kind = settings::backend(backend);
    require_visible(kind, index);
    *required(info, "info") = backend_of(kind).describe(index);
  });
}
