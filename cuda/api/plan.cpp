#include "plan/plan.hpp"

#include <algorithm>

#include "api/guard.hpp"
#include "api/handles.hpp"
#include "support/settings.hpp"
#include "witness/rows.hpp"

using namespace g16;

namespace {

// Of a GPU's memory, the most that the driver and our context are expected to take.
constexpr size_t kMostContextBytes = 1 << 30;

Shape shape_of(const g16_params_info &info) {
  constexpr size_t kMost = Shape::kMostPoints;
  const bool are_bounded = info.inputs < kMost && info.h < kMost && info.l < kMost;
  if (!are_bounded || info.inputs == 0 || (info.h & (info.h + 1)) != 0 ||
      greater(info.a, info.b) > info.inputs + info.l) {
    throw Error(G16_ERROR_ARGUMENT, "no parameters have ", info.inputs, " inputs and ", info.h,
                ", ", info.l, ", ", info.a, " and ", info.b, " points in h, l, a and b");
  }
  return {info.inputs, {info.h, info.l, info.a, info.b, info.b}};
}

bool is_for_circuit(const g16_plan_options &options) {
  return options.opened_for_circuit || options.prepared;
}

JobSizes sizes_of(const g16_plan_options &options, const Shape &shape, size_t others) {
  if (!options.circuit) return {};
  const auto circuit = Handles<Constraints>::table().find(options.circuit, "the circuit");
  circuit->require_fit(shape);
  return job_sizes(*circuit, lesser(others, shape.aux()), options.prepared,
                   is_for_circuit(options));
}

// A copy lasts until the key is dropped, so every plan that the device may pass through counts:
// that of the load, and that for all of its memory if what is free can only be guessed.
size_t host_copy_bytes(const Plan &plan, const Plan &load, const Plan &roomy) {
  size_t total = plan.prepared == load.prepared ? 0 : load.host_key_bytes;
  total += std::max({plan.host_matrix_bytes, load.host_matrix_bytes, roomy.host_matrix_bytes});
  for (const Query query : kQueries) {
    const bool stays = plan.resident[query] && load.resident[query];
    total += stays && plan.resident == roomy.resident ? 0 : plan.bytes(query);
  }
  return total;
}

}  // namespace

g16_error g16_plan_job(const g16_params_info *params, const g16_plan_options *options,
                       g16_plan *out) {
  return guarded([&] {
    required(out, "the place for the plan");
    const g16_plan_options chosen = options ? *options : g16_plan_options{};
    require_unused(chosen.reserved);
    const Shape shape = shape_of(*required(params, "the parameters' sizes"));
    const JobSizes job = sizes_of(chosen, shape, chosen.other_count);
    const JobSizes expected = is_for_circuit(chosen) ? sizes_of(chosen, shape, 0) : JobSizes{};
    const int kind = settings::backend(chosen.backend);
    const int index = chosen.gpu == -1 ? first_usable_device(kind) : chosen.gpu;
    require_device(kind, index);
    const std::unique_ptr<Device> device = backend_of(kind).open(index);
    const size_t limit = chosen.memory_limit != 0 ? chosen.memory_limit : settings::memory_limit();
    const auto plan_for = [&](const JobSizes &sizes, size_t free_bytes) {
      return make_plan(shape, sizes, {free_bytes, limit}, device->tuning());
    };

    const bool on_cpu = kind == G16_BACKEND_CPU;
    size_t most_free = chosen.free_bytes, least_free = chosen.free_bytes;
    if (chosen.free_bytes == 0) {
      most_free = on_cpu ? device->free_bytes() : backend_of(kind).describe(index).memory_bytes;
      least_free = most_free - lesser(most_free, kMostContextBytes);
    }
    const Plan plan = plan_for(job, least_free), load = plan_for(expected, least_free);
    *out = {};
    out->device_bytes = plan.device_bytes;
    out->host_key_bytes = host_copy_bytes(plan, load, plan_for(job, most_free));
    out->host_work_bytes =
        plan.host_work_bytes + (on_cpu ? greater(plan.device_bytes, load.device_bytes) : 0);
    out->upload_bytes = plan.upload_bytes;
    out->shared_upload_bytes = plan.shared_upload_bytes;
    out->shares_work = plan.shares_work();
    out->evaluates_on_host = plan.evaluates_on_host;
  });
}
