// How a proof gets a device, shares it, and is stopped.
#pragma once

#include <future>
#include <utility>

#include "prover/station.hpp"

namespace g16 {

// What the workers of one call have in common.
struct Caller {
  Caller(std::shared_ptr<Parameters> its_params, Turnstile *mutex_or_null, bool is_urgent)
      : params(std::move(its_params)), mutex(mutex_or_null), urgent(is_urgent) {}

  const std::shared_ptr<Parameters> params;
  SharedTurn mutex;
  const bool urgent;
  std::atomic<bool> stopping{false};
};

// A station that is set up for the caller's circuit, and that may be uploaded to.
//
// Before each kernel and during each wait, a turn ends with G16_ERROR_CANCELLED if the caller is
// stopping. There it also pauses for guests, and gives way to an urgent proof that cannot be one.
class Turn final : QueueHolder {
 public:
  // Calls `work` with a turn, unless it is no longer wanted by then. Work that gave way is called
  // again later, and must then start afresh.
  static void take(Station &station, Caller &caller, const std::function<bool()> &is_wanted,
                   const std::function<void(Turn &)> &work);

  Device &device() const { return station_.device(); }
  const Shape &shape() const { return caller_.params->shape(); }
  const Stage &stage() const { return stage_; }

  // Needed before the first kernel. Takes the caller's mutex and the queue.
  void enter_kernels();

  // Lets the next proof upload.
  void free_inbox() { inbox_ = {}; }

  // Does nothing for a future that was awaited before.
  void await(std::future<void> &upload);

  // The device's time for this work, without pauses.
  double seconds_for(const char *name, const std::function<void()> &work);

  // Spent on locks and pauses since the last call.
  double take_waited_seconds() { return std::exchange(waited_, 0); }

 private:
  struct GaveWay {};

  Turn(Station &station, Caller &caller) : station_(station), caller_(caller) {}
  ~Turn();

  bool enter_as_guest();
  bool enter_as_host(u64 tried_host, const std::function<bool()> &is_wanted);

  void check() const;
  void before_kernel() override;
  void take_queue();
  void free_queue();

  Station &station_;
  Caller &caller_;
  Stage stage_{};
  bool is_guest_ = false;
  std::atomic<int> *urgency_ = nullptr;  // the station's count that this turn is in
  std::unique_lock<Turnstile> inbox_;
  std::unique_lock<SharedTurn> callers_mutex_;
  std::unique_lock<Turnstile> workspace_, queue_;
  double waited_ = 0, last_pause_ = 0;
  Stopwatch since_pause_;
};

}  // namespace g16
