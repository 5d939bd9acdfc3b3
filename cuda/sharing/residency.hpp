#pragma once

#include <list>

#include "key/parameters.hpp"
#include "plan/plan.hpp"

namespace g16 {

// A circuit's matrices, which stay at the start of a workspace until other work overwrites them.
struct KeptMatrices {
  u64 circuit_id = 0;
  std::vector<BlockView> blocks;
};

// A device that is ready for one circuit.
struct Placement {
  Plan plan;
  u8 *workspace;
  PerQuery<const u8 *> bases;  // on the device if resident, else on the host
  std::shared_ptr<KeptMatrices> matrices;

  Arena arena() const { return {workspace, plan.workspace_bytes}; }
};

// What we hold on a device: a workspace, and a cache of several circuits' bases.
// One thread uses it at a time, and only `placement_for` may run beside a proof.
class Residency {
 public:
  explicit Residency(Device &device) : device_(device) {}

  // Null unless the device is still set up for these parameters.
  const Placement *placement_for(const Parameters &params) const;

  // Plans from the memory that is free now, evicts what is in the way, and loads what is missing.
  // A preemptor's plan leaves the owner's memory alone, and is refused if it would have to stream.
  const Placement &set_up(const std::shared_ptr<Parameters> &params,
                          const Residency *owner = nullptr);

  bool is_set_up() const { return placement_.has_value(); }

  // Frees what was dropped, or may not stay for an idle time this long. Returns the idle time at
  // which to call again, which may be infinite.
  double release_after(double idle_seconds);

 private:
  struct Section {
    Block memory;
    bool loaded = false;
  };

  struct Circuit {
    u64 id;
    std::weak_ptr<Parameters> params;
    Shape shape;
    double idle_seconds;
    PerQuery<Section> sections;
    u64 edition = 0;  // of the parameters, when the sections were loaded
  };

  size_t held_bytes() const;
  void bring_to_front(const std::shared_ptr<Parameters> &params);
  Plan allocate_best_plan(const Parameters &params, const Residency *owner);
  void allocate(const Plan &plan, size_t budget);
  void release_workspace();

  Device &device_;
  std::list<Circuit> circuits_;  // the last used is first
  Block workspace_;
  size_t workspace_bytes_ = 0;
  std::optional<Placement> placement_;  // of the first circuit
};

}  // namespace g16
