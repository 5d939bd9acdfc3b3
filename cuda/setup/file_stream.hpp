#pragma once

#include <utility>

#include "sharing/workshop.hpp"

namespace g16 {

// Takes the next bytes of a file, on the caller's thread. It may throw.
using Writer = std::function<void(const void *bytes, size_t count)>;

// Writes each piece of a file while the device makes the next.
class FileStream {
 public:
  // Queues the making of a piece, and returns where on the device it will be.
  using Maker = std::function<const u8 *(Device &)>;

  FileStream(Workshop &workshop, size_t most_piece_bytes, Writer write)
      : workshop_(workshop), write_(std::move(write)) {
    workshop.run([&](Device &device) {
      filling_ = device.allocate_host(most_piece_bytes);
      ready_ = device.allocate_host(most_piece_bytes);
    });
  }

  void put_piece(size_t bytes, const Maker &make) {
    std::future<void> made = workshop_.begin(
        [&](Device &device) { device.download(filling_.get(), make(device), bytes); });
    flush();
    made.get();
    std::swap(filling_, ready_);
    ready_bytes_ = bytes;
  }

  void put_count(size_t count) {
    flush();
    const u32 big_endian = swap_bytes(u32(count));
    write_(&big_endian, sizeof big_endian);
  }

  void flush() {
    if (ready_bytes_ > 0) write_(ready_.get(), std::exchange(ready_bytes_, 0));
  }

 private:
  Workshop &workshop_;
  const Writer write_;
  Block filling_, ready_;
  size_t ready_bytes_ = 0;
};

}  // namespace g16
