// How a proof gets a device, shares it, and is stopped.
#pragma once

#include <utility>

#include "sharing/shared_device.hpp"

namespace g16 {

// What the workers of one call have in common.
struct Caller {
  Caller(std::shared_ptr<Parameters> its_params, const JobSizes &its_job, Turnstile *mutex_or_null,
         bool is_urgent)
      : params(std::move(its_params)), job(its_job), mutex(mutex_or_null), urgent(is_urgent) {}

  std::optional<JobSizes> job_to_cover() const {
    return is_load ? std::nullopt : std::optional(job);
  }

  const std::shared_ptr<Parameters> params;
  const JobSizes job;
  bool is_load = false;  // which is done if the device is set up for any job over these parameters
  JointLock mutex;
  const bool urgent;
  std::atomic<bool> stopping{false};
};

// A device that is set up for the caller's job, and that may be uploaded to.
//
// Before each kernel and during each wait, a lease ends with G16_ERROR_CANCELLED if the caller is
// stopping. There it also pauses for preemptors, and gives way to an urgent proof that is not one.
class Lease final : QueueHolder {
 public:
  // Calls `work` with a lease, unless it is no longer wanted by then. Work that gave way is called
  // again later, and must then start afresh. If other programs fill the card, a proof waits as long
  // as its policy says, and holds neither locks nor memory meanwhile.
  static void take(SharedDevice &shared, Caller &caller, const std::function<bool()> &is_wanted,
                   const std::function<void(Lease &)> &work);

  Device &device() const { return shared_.device(); }
  const Shape &shape() const { return caller_.params->shape(); }
  const Placement &placement() const { return placement_; }

  // Needed before the first kernel. Takes the caller's mutex and the queue.
  void enter_kernels();

  // Lets the next proof upload.
  void free_inbox() { inbox_ = {}; }

  // For a wait, to call every so often.
  void look_up() { before_kernel(); }

  // The device's time for this work, without pauses.
  double seconds_for(const char *name, const std::function<void()> &work);

  // Spent on locks and pauses since the last call.
  double take_waited_seconds() { return std::exchange(waited_, 0); }

 private:
  struct GaveWay {};
  struct CardIsFull {
    Error refusal;
  };

  Lease(SharedDevice &shared, Caller &caller) : shared_(shared), caller_(caller) {}
  ~Lease();

  bool enter_as_preemptor();
  bool enter_as_owner(u64 tried_owner, const std::function<bool()> &is_wanted);
  void set_up_as_owner();

  void check() const;
  void before_kernel() override;
  void take_queue();
  void free_queue();

  SharedDevice &shared_;
  Caller &caller_;
  Placement placement_{};
  bool is_preemptor_ = false;
  std::atomic<int> *urgency_ = nullptr;  // the device's count that this lease is in
  std::unique_lock<Turnstile> inbox_;
  std::unique_lock<JointLock> callers_mutex_;
  std::unique_lock<Turnstile> workspace_, queue_;
  double waited_ = 0, last_pause_ = 0;
  Stopwatch since_pause_;
};

}  // namespace g16
