#include "sharing/workshop.hpp"

namespace g16 {

Workshop::Workshop(SharedDevice &shared, size_t bytes, size_t limit_bytes)
    : shared_(shared), bytes_(bytes) {
  const auto refusal = [](size_t needed, const auto &...parts) {
    return Error(G16_ERROR_MEMORY, "this call needs ", needed, " bytes of device memory, and ",
                 parts...);
  };
  if (limit_bytes != 0 && bytes > limit_bytes) throw refusal(bytes, "the limit is ", limit_bytes);
  run([&](Device &device) {
    const size_t needed = bytes + device.tuning().reserve_bytes, free = device.free_bytes();
    if (needed > free) throw refusal(needed, free, " are free");
    try {
      memory_ = device.allocate(bytes);
    } catch (const Error &error) {
      if (error.code() != G16_ERROR_MEMORY) throw;
      throw refusal(bytes, "they could not be had: ", error.what());
    }
  });
}

Workshop::~Workshop() {
  try {
    run([&](Device &device) {
      device.fill(memory_.get(), 0, bytes_);
      device.wait();
      device.report_profile();
    });
  } catch (const std::exception &) {
    // A device that has failed can be told nothing more.
  }
}

std::future<void> Workshop::begin(Step step) {
  return std::async(std::launch::async, [this, step = std::move(step)] {
    const SharedDevice::Visit visit(shared_);
    const SharedDevice::QueueLock lock(shared_);
    step(shared_.device());
  });
}

}  // namespace g16
