#include "sharing/residency.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/additions.hpp"

namespace g16 {

const Placement *Residency::placement_for(const Parameters &params,
                                          const std::optional<JobSizes> &job) const {
  if (!placement_ || keys_.front().id != params.id()) return nullptr;
  if (job && !placement_->job.covers(*job)) return nullptr;
  return keys_.front().edition == params.edition() ? &*placement_ : nullptr;
}

const Placement &Residency::set_up(const std::shared_ptr<Parameters> &params, const JobSizes &job,
                                   const Residency *owner) {
  placement_.reset();
  bring_to_front(params);
  if (const u64 edition = params->edition();
      std::exchange(keys_.front().edition, edition) != edition) {
    for (Bases &bases : keys_.front().bases) bases.loaded = false;
  }
  Placement placement{};
  placement.job = job;
  placement.plan = allocate_best_plan(*params, job, owner);
  placement.workspace = workspace_.get();
  placement.matrices = std::make_shared<std::vector<BlockView>>();
  const Arena scratch = placement.arena({0, placement.plan.workspace_bytes});
  if (!owner) choose_additions(device_, params->shape().domain(), scratch);
  // First in the host's limit, since no arithmetic hides their upload.
  if (const size_t bytes = placement.plan.host_matrix_bytes) {
    placement.matrix_copy = params->matrix_copy(device_, job.circuit_id, bytes);
  }
  for (const Query query : kQueries) {
    if (placement.plan.points[query] == 0) continue;
    Section &section = params->section(query, placement.plan.prepared);
    placement.sections[query] = &section;
    if (!placement.plan.resident[query]) {
      section.get_ready_to_stream(device_, scratch);
      continue;
    }
    Bases &bases = keys_.front().bases[query];
    if (!bases.loaded) section.load(device_, bases.memory.get(), scratch);
    bases.loaded = true;
    placement.resident[query] = bases.memory.get();
  }
  return placement_.emplace(placement);
}

void Residency::bring_to_front(const std::shared_ptr<Parameters> &params) {
  keys_.remove_if([](const Key &key) { return key.params.expired(); });
  const auto known = std::find_if(keys_.begin(), keys_.end(),
                                  [&](const Key &key) { return key.id == params->id(); });
  if (known != keys_.end()) {
    keys_.splice(keys_.begin(), keys_, known);
  } else {
    keys_.push_front({params->id(), params, params->policy().idle_seconds, {}});
  }
}

// Another process may take memory between our asking and our allocating, so a failure means a
// smaller plan.
Plan Residency::allocate_best_plan(Parameters &params, const JobSizes &job,
                                   const Residency *owner) {
  Offer offer{0, params.policy().limit_bytes};
  offer.bases_first = owner != nullptr;
  if (owner && offer.limit_bytes != 0) {
    offer.limit_bytes -= std::min(offer.limit_bytes - 1, owner->held_bytes());
  }
  for (;;) {
    offer.free_bytes = device_.free_bytes() + held_bytes();
    const Plan plan = make_plan(params.shape(), job, offer, device_.tuning());
    if (owner && plan.streams_bases()) throw Error(G16_ERROR_MEMORY, "no room for a preemptor");
    try {
      allocate(params, plan);
      return plan;
    } catch (const Error &error) {
      if (error.code() != G16_ERROR_MEMORY) throw;
      if (plan.budget == plan.least_budget) {
        throw Error(G16_ERROR_MEMORY, "this circuit needs ", plan.budget,
                    " bytes of device memory, and ", offer.free_bytes, " seem free, but ",
                    error.what());
      }
      release_workspace();
      offer.ceiling = std::max(plan.least_budget, plan.device_bytes - plan.device_bytes / 8);
    }
  }
}

void Residency::allocate(Parameters &params, const Plan &plan) {
  Key &key = keys_.front();
  PerQuery<const Section *> wanted{};
  size_t missing = 0;
  for (const Query query : kQueries) {
    if (plan.resident[query] && plan.points[query] > 0) {
      wanted[query] = &params.section(query, plan.prepared);
    }
    if (key.bases[query].section != wanted[query]) key.bases[query] = {};
    if (wanted[query] && !key.bases[query].memory) missing += plan.bytes(query);
  }

  // A larger workspace stays if there is room, so that keys take turns without allocating.
  if (workspace_bytes_ < plan.workspace_bytes || held_bytes() + missing > plan.budget) {
    release_workspace();
    missing += plan.workspace_bytes;
  }
  for (auto other = keys_.rbegin(); &*other != &key; ++other) {
    for (Bases &bases : other->bases) {
      if (held_bytes() + missing > plan.budget) bases = {};
    }
  }

  if (!workspace_) {
    workspace_ = device_.allocate(plan.workspace_bytes);
    workspace_bytes_ = plan.workspace_bytes;
  }
  for (const Query query : kQueries) {
    if (!wanted[query] || key.bases[query].memory) continue;
    key.bases[query] = {device_.allocate(plan.bytes(query)), wanted[query], plan.bytes(query)};
  }
}

double Residency::release_after(double idle_seconds) {
  double next = INFINITY;
  const auto is_due = [&](double seconds) {
    if (seconds > idle_seconds) next = std::min(next, seconds);
    return seconds <= idle_seconds;
  };
  for (auto key = keys_.begin(); key != keys_.end();) {
    const std::shared_ptr<Parameters> params = key->params.lock();
    // Bases that stay without their workspace leave room for another program's proof.
    if (key == keys_.begin() && (!params || is_due(key->idle_seconds))) release_workspace();
    key = !params || is_due(params->idle_seconds_of_bases()) ? keys_.erase(key) : std::next(key);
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
  for (const Key &key : keys_) {
    for (const Bases &bases : key.bases) total += bases.bytes;
  }
  return total;
}

}  // namespace g16
