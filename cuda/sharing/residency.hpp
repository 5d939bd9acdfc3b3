#pragma once

#include <list>

#include "key/parameters.hpp"
#include "plan/plan.hpp"

namespace g16 {

// A device that is ready for jobs of one key and of these sizes.
struct Placement {
  JobSizes job;
  Plan plan;
  u8 *workspace;
  PerQuery<const Section *> sections;
  PerQuery<const u8 *> resident;  // on the device; null for bases that stream
  // Those in the inbox, once they are loaded. The inbox's lock guards them.
  std::shared_ptr<std::vector<BlockView>> matrices;
  std::shared_ptr<MatrixCopy> matrix_copy;  // where they stream

  Arena arena(Span span) const { return {workspace + span.offset, span.bytes}; }

  template <class T>
  T *at(Span span) const {
    return reinterpret_cast<T *>(workspace + span.offset);
  }
};

// What we hold on a device: a workspace, and a cache of several keys' bases.
// One thread uses it at a time, and only `placement_for` may run beside a proof.
class Residency {
 public:
  explicit Residency(Device &device) : device_(device) {}

  // Null unless the device is still set up for this. Without a job, any plan will do.
  const Placement *placement_for(const Parameters &params,
                                 const std::optional<JobSizes> &job) const;

  // Plans from the memory that is free now, evicts what is in the way, and loads what is missing.
  // A preemptor's plan leaves the owner's memory alone, and is refused if it would have to stream.
  const Placement &set_up(const std::shared_ptr<Parameters> &params, const JobSizes &job,
                          const Residency *owner = nullptr);

  bool is_set_up() const { return placement_.has_value(); }

  // Frees what was dropped, or may not stay for an idle time this long. Returns the idle time at
  // which to call again, which may be infinite.
  double release_after(double idle_seconds);

 private:
  struct Bases {
    Block memory;
    const Section *section = nullptr;
    size_t bytes = 0;
    bool loaded = false;
  };

  struct Key {
    u64 id;
    std::weak_ptr<Parameters> params;
    double idle_seconds;
    PerQuery<Bases> bases;
    u64 edition = 0;  // of the parameters, when the sections were loaded
  };

  size_t held_bytes() const;
  void bring_to_front(const std::shared_ptr<Parameters> &params);
  Plan allocate_best_plan(Parameters &params, const JobSizes &job, const Residency *owner);
  void allocate(Parameters &params, const Plan &plan);
  void release_workspace();

  Device &device_;
  std::list<Key> keys_;  // the last used is first
  Block workspace_;
  size_t workspace_bytes_ = 0;
  std::optional<Placement> placement_;  // of the first key
};

}  // namespace g16
