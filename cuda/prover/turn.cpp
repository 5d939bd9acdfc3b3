#include "prover/turn.hpp"

#include <cmath>
#include <thread>

#include "support/profiler_range.hpp"

namespace g16 {
namespace {

// After a pause the host runs for as long again, up to this, so that guests cannot starve it.
constexpr double kMostSecondsOwed = 0.05;

}  // namespace

void Turn::take(Station &station, Caller &caller, const std::function<bool()> &is_wanted,
                const std::function<void(Turn &)> &work) {
  for (u64 tried_host = 0; is_wanted();) {
    try {
      Turn turn(station, caller);
      const u64 host = station.host_for(*caller.params, caller.urgent);
      if (host != 0 && host != tried_host) {
        if (turn.enter_as_guest()) return work(turn);
        tried_host = host;
      } else if (turn.enter_as_host(tried_host, is_wanted)) {
        return work(turn);
      }
    } catch (const GaveWay &) {
    }
  }
}

Turn::~Turn() {
  if (queue_) station_.settle_after_exception();
  free_queue();
  if (urgency_) --*urgency_;
}

bool Turn::enter_as_guest() {
  is_guest_ = true;
  if (caller_.urgent) ++*(urgency_ = &station_.urgent_guests_);
  take_queue();
  if (!station_.host_for(*caller_.params, caller_.urgent)) return false;
  try {
    const Stage *ready = station_.guests_.stage_for(*caller_.params);
    stage_ = ready ? *ready : station_.guests_.set_up(caller_.params, &station_.residency_);
  } catch (const Error &error) {
    if (error.code() != G16_ERROR_MEMORY) throw;
    return false;
  }
  return true;
}

bool Turn::enter_as_host(u64 tried_host, const std::function<bool()> &is_wanted) {
  if (caller_.urgent) ++*(urgency_ = &station_.urgent_hosts_);
  if (!caller_.urgent && station_.urgent_hosts_ > 0) std::this_thread::sleep_for(kPollPeriod);
  check();
  inbox_ = acquire(station_.inbox_, [&] {
    check();
    // A large circuit may have come before this one in the line.
    const u64 host = station_.host_for(*caller_.params, caller_.urgent);
    if (host != 0 && host != tried_host) throw GaveWay{};
  });
  check();
  if (!is_wanted()) return false;
  if (const Stage *ready = station_.residency_.stage_for(*caller_.params)) {
    stage_ = *ready;
    return true;
  }

  caller_.params->throw_if_abandoned();
  workspace_ = acquire(station_.workspace_, [&] { check(); });
  take_queue();
  station_.become_host(caller_.params);
  station_.guests_.release_after(INFINITY);  // so that the plan does not depend on past guests
  stage_ = station_.residency_.set_up(caller_.params);
  device().report_profile();
  free_queue();
  workspace_ = {};
  return true;
}

void Turn::enter_kernels() {
  if (queue_) return;
  const Stopwatch stopwatch;
  callers_mutex_ = acquire(caller_.mutex, [&] { check(); });
  workspace_ = acquire(station_.workspace_, [&] { check(); });
  take_queue();
  waited_ += stopwatch.seconds();
}

void Turn::await(std::future<void> &upload) {
  if (!upload.valid()) return;
  while (upload.wait_for(kPollPeriod) != std::future_status::ready) before_kernel();
  upload.get();
}

double Turn::seconds_for(const char *name, const std::function<void()> &work) {
  const ProfilerRange range(name);
  const double waited_before = waited_, seconds = device().seconds_for(work);
  return std::max(seconds - (waited_ - waited_before), 0.0);
}

void Turn::check() const {
  if (caller_.stopping) throw cancellation();
  if (!is_guest_ && !caller_.urgent && station_.urgent_hosts_ > 0) throw GaveWay{};
}

void Turn::before_kernel() {
  check();
  if (is_guest_ || !queue_ || station_.queue_.line_length() == 1) return;
  const bool is_owed = since_pause_.seconds() < std::min(last_pause_, kMostSecondsOwed);
  if ((caller_.urgent || is_owed) && station_.urgent_guests_ == 0) return;

  device().wait();
  const ProfilerRange range("paused");
  const Stopwatch pause;
  free_queue();
  take_queue();
  waited_ += last_pause_ = pause.seconds();
  since_pause_ = {};
}

void Turn::take_queue() {
  queue_ = acquire(station_.queue_, [&] { check(); });
  device().set_holder(this);
}

void Turn::free_queue() {
  if (queue_) device().set_holder(nullptr);
  queue_ = {};
}

}  // namespace g16
