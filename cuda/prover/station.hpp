#pragma once

#include <vector>

#include "device/backend.hpp"
#include "prover/residency.hpp"
#include "support/stopwatch.hpp"
#include "support/turnstile.hpp"

namespace g16 {

// `kind` is G16_BACKEND_CUDA or G16_BACKEND_CPU.
const Backend &backend_of(int kind);

// Throws unless `index` names a device of that back end.
void require_device(int kind, int index);

// One device, shared by every caller in the process, and never destroyed. turn.hpp has the way in.
//
// The device is set up for one circuit, the host. A much smaller or an urgent proof may be a guest:
// it has memory of its own, and runs while the host's proof is paused between two kernels.
//
// Locks are taken in this order. A guest takes only the last.
//   the inbox           the host's memory that uploads write
//   the caller's mutex
//   the workspace       the rest of the host's memory
//   the queue           the device's queue, and the guests' memory
class Station {
 public:
  static const std::vector<Station *> &all(int kind);

  // Throws unless there is such a device. -1 is the first.
  static Station &at(int kind, int index);

  // Keeps the station from giving its memory back. Needed for any turn.
  class Visit {
   public:
    explicit Visit(Station &station);
    ~Visit();
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;

   private:
    Station &station_;
  };

  // Holds the queue alone, for work that brings its own memory.
  class QueueTurn {
   public:
    explicit QueueTurn(Station &station) : station_(station), lock_(station.queue_) {}
    ~QueueTurn() { station_.settle_after_exception(); }

   private:
    Station &station_;
    std::lock_guard<Turnstile> lock_;
  };

  int index() const { return index_; }
  Device &device() { return *device_; }

  // The lower, the better this station is for a new proof over these parameters.
  int preference(const Parameters &params);

  // Asks the station to look for memory of dropped parameters.
  void tidy();

 private:
  friend class Turn;

  struct Host {
    u64 id;
    std::weak_ptr<Parameters> owner;
    size_t size;
  };

  Station(std::unique_ptr<Device> device, int index);

  void become_host(const std::shared_ptr<Parameters> &params);

  // The id of the host if a proof over these parameters should try to be its guest, else 0.
  u64 host_for(const Parameters &params, bool urgent);

  // Work that was queued must not outlive the locks of its memory.
  void settle_after_exception();

  void give_back_when_idle();

  const std::unique_ptr<Device> device_;
  const int index_;
  Turnstile inbox_, workspace_, queue_;
  Residency residency_, guests_;
  std::atomic<int> urgent_hosts_{0}, urgent_guests_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  Host host_{};
  int visitors_ = 0;
  Stopwatch idle_;
};

}  // namespace g16
