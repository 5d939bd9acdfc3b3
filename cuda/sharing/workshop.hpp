#pragma once

#include <future>

#include "sharing/shared_device.hpp"

namespace g16 {

// A place on a device for work other than proving: memory that is wiped before it is freed, and
// turns at the queue. No lock is held between steps, so proofs go on meanwhile.
class Workshop {
 public:
  using Step = std::function<void(Device &)>;

  // Throws G16_ERROR_MEMORY, with the bytes needed and free. A limit of 0 is none.
  Workshop(SharedDevice &shared, size_t bytes, size_t limit_bytes);
  ~Workshop();

  Arena arena() const { return {memory_.get(), bytes_}; }

  // Each runs a step on a thread of our own, which leaves the caller's current GPU alone. The
  // future waits for it when it is destroyed.
  std::future<void> begin(Step step);
  void run(Step step) { begin(std::move(step)).get(); }

 private:
  SharedDevice &shared_;
  const size_t bytes_;
  Block memory_;
};

}  // namespace g16
