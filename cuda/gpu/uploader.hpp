#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "device/device.hpp"
#include "gpu/runtime.hpp"

namespace g16::gpu {

// Copies to one GPU, which must be current. Pinned memory goes directly. Anything else goes through
// a ring of pinned buffers that several threads fill, as one alone cannot keep the bus busy.
class Uploader {
 public:
  Uploader(Device &device, int index);

  void upload(void *target, const void *source, size_t bytes);
  void upload_from(void *target, size_t bytes, const Reader &read);

 private:
  struct Slot {
    u8 *buffer;
    Event emptied;
  };

  Slot *take_slot();
  void return_slot(Slot *slot);
  bool upload_pinned(u8 *target, const u8 *source, size_t bytes);

  // Returns, or throws, only once the copies are done.
  void completely(const std::function<void()> &queue_copies);

  const int index_;
  const size_t threads_;
  Stream stream_;
  Block ring_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::deque<Slot *> free_;  // the one whose copy began longest ago is first
};

}  // namespace g16::gpu
