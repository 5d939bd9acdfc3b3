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

// One device, shared by every caller in the process, and never destroyed.
//
// Locks are taken in this order: the inbox, the caller's mutex, the queue. The inbox guards the
// memory that uploads write. The queue guards the device's queue and the rest of the workspace.
class Station {
 public:
  static const std::vector<Station *> &all(int kind);

  // Keeps the station from giving its memory back. Needed for everything below but `preference`.
  class Visit {
   public:
    explicit Visit(Station &station);
    ~Visit();
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;

   private:
    Station &station_;
  };

  // Holds the queue. If an exception ends it, it first waits for the work that was queued.
  class QueueTurn {
   public:
    explicit QueueTurn(Station &station) : station_(station), lock_(station.queue_) {}
    ~QueueTurn();

   private:
    Station &station_;
    std::lock_guard<Turnstile> lock_;
  };

  int index() const { return index_; }
  Device &device() { return *device_; }
  Turnstile &inbox() { return inbox_; }

  // The caller holds the inbox. The result is good while it holds the inbox or the queue.
  Stage stage_for(const std::shared_ptr<Parameters> &params);

  // The lower, the better this station is for a new proof over these parameters.
  int preference(const Parameters &params);

  // Asks the station to look for memory of dropped parameters.
  void tidy();

 private:
  Station(std::unique_ptr<Device> device, int index);

  void give_back_when_idle();

  const std::unique_ptr<Device> device_;
  const int index_;
  Turnstile inbox_, queue_;
  Residency residency_;
  std::atomic<u64> last_params_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  int visitors_ = 0;
  Stopwatch idle_;
};

}  // namespace g16
