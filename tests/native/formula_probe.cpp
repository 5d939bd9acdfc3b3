// The formulas on the host. In the emulated library they have the GPU's limbs.
#include "formulas.hpp"

using namespace formulas;

extern "C" void probe_formula(Kind kind, Operation operation, void *left, const void *right,
                              u32 count) {
  with_kernel(kind, operation, left, right, [&](const auto &kernel) {
    for (u32 index = 0; index < count; index++) kernel(index);
  });
}
