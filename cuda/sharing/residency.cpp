#include "sharing/residency.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace g16 {

const Placement *Residency::placement_for(const Parameters &params) const {
  if (!placement_ || circuits_.front().id != params.id()) return nullptr;
  return circuits_.front().edition == params.edition() ? &*placement_ : nullptr;
}

const Placement &Residency::set_up(const std::shared_ptr<Parameters> &params,
                                   const Residency *owner) {
  placement_.reset();
  bring_to_front(params);
  if (const u64 edition = params->edition();
      std::exchange(circuits_.front().edition, edition) != edition) {
    for (Section &section : circuits_.front().sections) section.loaded = false;
  }
  Placement placement{};
  placement.plan = allocate_best_plan(*params, owner);
  placement.workspace = workspace_.get();
  placement.matrices = std::make_shared<KeptMatrices>();
  for (const Query query : kQueries) {
    Section &section = circuits_.front().sections[query];
    if (params->shape().points[query] == 0) continue;
    if (!placement.plan.resident[query]) {
      placement.bases[query] = params->host_copy(query, device_, placement.arena());
      continue;
    }
    if (!section.loaded)
      params->load_to_device(query, device_, section.memory.get(), placement.arena());
    section.loaded = true;
    placement.bases[query] = section.memory.get();
  }
  return placement_.emplace(placement);
}

void Residency::bring_to_front(const std::shared_ptr<Parameters> &params) {
  circuits_.remove_if([](const Circuit &circuit) { return circuit.params.expired(); });
  const auto known = std::find_if(circuits_.begin(), circuits_.end(), [&](const Circuit &circuit) {
    return circuit.id == params->id();
  });
  if (known != circuits_.end()) {
    circuits_.splice(circuits_.begin(), circuits_, known);
  } else {
    circuits_.push_front(
        {params->id(), params, params->shape(), params->policy().idle_seconds, {}});
  }
}

// Another process may take memory between our asking and our allocating, so a failure means a
// smaller plan.
Plan Residency::allocate_best_plan(const Parameters &params, const Residency *owner) {
  const Shape &shape = params.shape();
  const Tuning tuning = device_.tuning();
  const size_t least = least_budget(shape, tuning);
  size_t limit = params.policy().limit_bytes;
  if (owner && limit != 0) limit -= std::min(limit - 1, owner->held_bytes());
  for (size_t ceiling = ~size_t(0);;) {
    const size_t available = device_.free_bytes() + held_bytes();
    const size_t budget = std::min(ceiling, choose_budget(shape, available, limit, tuning));
    const Plan plan = plan_memory(shape, budget, tuning);
    if (owner && plan.streams_bases()) throw Error(G16_ERROR_MEMORY, "no room for a preemptor");
    try {
      allocate(plan, budget);
      return plan;
    } catch (const Error &error) {
      if (error.code() != G16_ERROR_MEMORY) throw;
      if (budget == least) {
        throw Error(G16_ERROR_MEMORY, "this circuit needs ", least, " bytes of device memory, and ",
                    available, " seem free, but ", error.what());
      }
      release_workspace();
      ceiling = std::max(least, plan.total_bytes - plan.total_bytes / 8);
    }
  }
}

void Residency::allocate(const Plan &plan, size_t budget) {
  Circuit &circuit = circuits_.front();
  size_t missing = 0;
  for (const Query query : kQueries) {
    if (!plan.resident[query]) circuit.sections[query] = {};
    if (plan.resident[query] && !circuit.sections[query].memory)
      missing += circuit.shape.bytes(query);
  }

  // A larger workspace stays if there is room, so that circuits take turns without allocating.
  if (workspace_bytes_ < plan.workspace_bytes || held_bytes() + missing > budget) {
    release_workspace();
    missing += plan.workspace_bytes;
  }
  for (auto other = circuits_.rbegin(); &*other != &circuit; ++other) {
    for (Section &section : other->sections) {
      if (held_bytes() + missing > budget) section = {};
    }
  }

  if (!workspace_) {
    workspace_ = device_.allocate(plan.workspace_bytes);
    workspace_bytes_ = plan.workspace_bytes;
  }
  for (const Query query : kQueries) {
    Section &section = circuit.sections[query];
    if (plan.resident[query] && !section.memory && circuit.shape.points[query] > 0) {
      section.memory = device_.allocate(circuit.shape.bytes(query));
    }
  }
}

double Residency::release_after(double idle_seconds) {
  const auto is_due = [&](const Circuit &circuit) {
    return circuit.params.expired() || circuit.idle_seconds <= idle_seconds;
  };
  double next = INFINITY;
  for (auto circuit = circuits_.begin(); circuit != circuits_.end();) {
    if (is_due(*circuit)) {
      if (circuit == circuits_.begin()) release_workspace();
      circuit = circuits_.erase(circuit);
    } else {
      next = std::min(next, circuit++->idle_seconds);
    }
  }
  return next;
}

void Residency::release_workspace() {
  placement_.reset();
  workspace_.reset();
  workspace_bytes_ = 0;
}

size_t Residency::held_bytes() const {
  size_t total = workspace_bytes_;
  for (const Circuit &circuit : circuits_) {
    for (const Query query : kQueries) {
      total += circuit.sections[query].memory ? circuit.shape.bytes(query) : 0;
    }
  }
  return total;
}

}  // namespace g16
