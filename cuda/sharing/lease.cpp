#include "sharing/lease.hpp"

#include <cmath>
#include <thread>

#include "support/profiler_range.hpp"

namespace g16 {
namespace {

// After a pause the owner runs for as long again, up to this, so that preemptors cannot starve it.
constexpr double kMostSecondsOwed = 0.05;

constexpr double kSecondsBetweenTries = 0.1;

void pause_or_give_up(const Caller &caller, const Stopwatch &waited, const Error &refusal) {
  const double most = caller.params->policy().wait_seconds;
  if (waited.seconds() >= most) {
    throw Error(refusal.code(), refusal.what(), "; other programs did not free enough in ", most,
                " seconds (PYSUPRASEAL_WAIT_SECONDS)");
  }
  for (const Stopwatch pause; pause.seconds() < kSecondsBetweenTries;) {
    if (caller.stopping) throw cancellation();
    std::this_thread::sleep_for(kPollPeriod);
  }
}

}  // namespace

void Lease::take(SharedDevice &shared, Caller &caller, const std::function<bool()> &is_wanted,
                 const std::function<void(Lease &)> &work) {
  if (!caller.is_load) caller.params->note_proof();
  std::optional<Stopwatch> since_refused;
  for (u64 tried_owner = 0; is_wanted();) {
    try {
      Lease lease(shared, caller);
      const u64 owner = shared.owner_to_preempt(*caller.params, caller.urgent);
      if (owner != 0 && owner != tried_owner) {
        if (lease.enter_as_preemptor()) return work(lease);
        tried_owner = owner;
      } else if (lease.enter_as_owner(tried_owner, is_wanted)) {
        return work(lease);
      }
    } catch (const GaveWay &) {
    } catch (const CardIsFull &full) {
      if (!since_refused) since_refused.emplace();
      pause_or_give_up(caller, *since_refused, full.refusal);
    }
  }
}

Lease::~Lease() {
  if (queue_) shared_.settle_after_exception();
  free_queue();
  if (urgency_) --*urgency_;
}

bool Lease::enter_as_preemptor() {
  is_preemptor_ = true;
  if (caller_.urgent) ++*(urgency_ = &shared_.urgent_preemptors_);
  take_queue();
  if (!shared_.owner_to_preempt(*caller_.params, caller_.urgent)) return false;
  try {
    const Placement *ready =
        shared_.preemptors_.placement_for(*caller_.params, caller_.job_to_cover());
    placement_ = ready
                     ? *ready
                     : shared_.preemptors_.set_up(caller_.params, caller_.job, &shared_.residency_);
  } catch (const Error &error) {
    if (error.code() != G16_ERROR_MEMORY) throw;
    return false;
  }
  return true;
}

bool Lease::enter_as_owner(u64 tried_owner, const std::function<bool()> &is_wanted) {
  if (caller_.urgent) ++*(urgency_ = &shared_.urgent_owners_);
  if (!caller_.urgent && shared_.urgent_owners_ > 0) std::this_thread::sleep_for(kPollPeriod);
  check();
  inbox_ = acquire(shared_.inbox_, [&] {
    check();
    // A large circuit may have come before this one in the line.
    const u64 owner = shared_.owner_to_preempt(*caller_.params, caller_.urgent);
    if (owner != 0 && owner != tried_owner) throw GaveWay{};
  });
  check();
  if (!is_wanted()) return false;
  if (const Placement *ready =
          shared_.residency_.placement_for(*caller_.params, caller_.job_to_cover())) {
    placement_ = *ready;
    return true;
  }

  caller_.params->throw_if_abandoned();
  workspace_ = acquire(shared_.workspace_, [&] { check(); });
  take_queue();
  set_up_as_owner();
  device().report_profile();
  free_queue();
  workspace_ = {};
  return true;
}

void Lease::set_up_as_owner() try {
  shared_.become_owner(caller_.params);
  shared_.preemptors_.release_after(INFINITY);  // or the plan would depend on past preemptors
  placement_ = shared_.residency_.set_up(caller_.params, caller_.job);
} catch (const Error &error) {
  const bool may_wait = !caller_.is_load && caller_.params->policy().wait_seconds > 0;
  if (error.code() != G16_ERROR_MEMORY || !may_wait ||
      !shared_.could_hold(*caller_.params, caller_.job))
    throw;
  // Two programs that each kept a part of the card would wait for each other.
  shared_.residency_.release_after(INFINITY);
  throw CardIsFull{error};
}

void Lease::enter_kernels() {
  if (queue_) return;
  const Stopwatch stopwatch;
  callers_mutex_ = acquire(caller_.mutex, [&] { check(); });
  workspace_ = acquire(shared_.workspace_, [&] { check(); });
  take_queue();
  waited_ += stopwatch.seconds();
}

double Lease::seconds_for(const char *name, const std::function<void()> &work) {
  const ProfilerRange range(name);
  const double waited_before = waited_, seconds = device().seconds_for(work);
  return std::max(seconds - (waited_ - waited_before), 0.0);
}

void Lease::check() const {
  if (caller_.stopping) throw cancellation();
  if (!is_preemptor_ && !caller_.urgent && shared_.urgent_owners_ > 0) throw GaveWay{};
}

void Lease::before_kernel() {
  check();
  if (is_preemptor_ || !queue_ || shared_.queue_.line_length() == 1) return;
  const bool is_owed = since_pause_.seconds() < std::min(last_pause_, kMostSecondsOwed);
  if ((caller_.urgent || is_owed) && shared_.urgent_preemptors_ == 0) return;

  device().wait();
  const ProfilerRange range("paused");
  const Stopwatch pause;
  free_queue();
  take_queue();
  waited_ += last_pause_ = pause.seconds();
  since_pause_ = {};
}

void Lease::take_queue() {
  queue_ = acquire(shared_.queue_, [&] { check(); });
  device().set_holder(this);
}

void Lease::free_queue() {
  if (queue_) device().set_holder(nullptr);
  queue_ = {};
}

}  // namespace g16
