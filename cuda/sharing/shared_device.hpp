#pragma once

#include <vector>

#include "device/backend.hpp"
#include "sharing/residency.hpp"
#include "support/stopwatch.hpp"
#include "support/turnstile.hpp"

namespace g16 {

// `kind` is G16_BACKEND_CUDA or G16_BACKEND_CPU.
const Backend &backend_of(int kind);

// Both throw unless `index` names a device of that back end. The second also refuses one that is
// too old for this build.
void require_visible(int kind, int index);
void require_device(int kind, int index);

// What index -1 stands for. 0 if none is usable, which `require_device` then refuses.
int first_usable_device(int kind);

// One device, shared by every caller in the process, and never destroyed. lease.hpp has the way in.
//
// The device is set up for one key, its owner. A much smaller or an urgent proof may be a
// preemptor: it has memory of its own, and runs while the owner is paused between two kernels.
//
// Locks are taken in this order. A preemptor takes only the last.
//   the inbox           the owner's memory that uploads write
//   the caller's mutex
//   the workspace       the rest of the owner's memory
//   the queue           the device's queue, and the preemptors' memory
class SharedDevice {
 public:
  // Leaves out cards that are too old, and throws if none is left.
  static std::vector<SharedDevice *> all(int kind);

  // Throws unless there is such a device. -1 is the first of `all`.
  static SharedDevice &at(int kind, int index);

  // Keeps the device from giving its memory back. Needed for any lease.
  class Visit {
   public:
    explicit Visit(SharedDevice &shared);
    ~Visit();
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;

   private:
    SharedDevice &shared_;
  };

  // Holds the queue alone, for work that brings its own memory.
  class QueueLock {
   public:
    explicit QueueLock(SharedDevice &shared) : shared_(shared), lock_(shared.queue_) {}
    ~QueueLock() { shared_.settle_after_exception(); }

   private:
    SharedDevice &shared_;
    std::lock_guard<Turnstile> lock_;
  };

  int index() const { return index_; }
  Device &device() { return *device_; }

  // The lower, the better this device is for a new proof over these parameters.
  int preference(const Parameters &params);

  // Asks the device to look for memory of dropped parameters.
  void tidy();

 private:
  friend class Lease;

  struct Owner {
    u64 id;
    std::weak_ptr<Parameters> params;
    size_t size;
  };

  SharedDevice(int kind, int index);

  static const std::vector<SharedDevice *> &visible(int kind);

  void become_owner(const std::shared_ptr<Parameters> &params);

  // The id of the owner if a proof over these parameters should try to preempt it, else 0.
  u64 owner_to_preempt(const Parameters &params, bool urgent);

  // Whether the caller's job lacks only memory that other programs may give back.
  bool could_hold(const Parameters &params, const JobSizes &job) const;

  // Work that was queued must not outlive the locks of its memory.
  void settle_after_exception();

  void give_back_when_idle();

  const std::unique_ptr<Device> device_;
  const int kind_, index_;
  Turnstile inbox_, workspace_, queue_;
  Residency residency_, preemptors_;
  std::atomic<int> urgent_owners_{0}, urgent_preemptors_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  Owner owner_{};
  int visitors_ = 0;
  Stopwatch idle_;
};

}  // namespace g16
