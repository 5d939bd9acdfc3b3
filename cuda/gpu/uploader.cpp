#include "gpu/uploader.hpp"

#include <cstring>

#include "support/thread_pool.hpp"

namespace g16::gpu {
namespace {

constexpr size_t kSlotBytes = 2 << 20;
constexpr size_t kMostThreads = 12;
constexpr size_t kSlotsPerThread = 3;

bool is_pinned(const void *address) {
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, address) == cudaSuccess) {
    return attributes.type == cudaMemoryTypeHost;
  }
  cudaGetLastError();
  return false;
}

}  // namespace

Uploader::Uploader(Device &device, int index)
    : index_(index),
      threads_(lesser(host_threads(), kMostThreads)),
      stream_(make_stream()),
      ring_(device.allocate_host(threads_ * kSlotsPerThread * kSlotBytes)) {
  for (size_t slot = 0; slot < threads_ * kSlotsPerThread; slot++) {
    slots_.push_back({ring_.get() + slot * kSlotBytes, make_event()});
  }
  for (Slot &slot : slots_) free_.push_back(&slot);
}

void Uploader::upload(void *target, const void *source, size_t bytes) {
  if (bytes == 0) return;
  const u8 *from = static_cast<const u8 *>(source);
  if (is_pinned(from) && is_pinned(from + bytes - 1)) {
    if (cudaMemcpyAsync(target, from, bytes, cudaMemcpyHostToDevice, stream_.get()) ==
        cudaSuccess) {
      return wait();
    }
    cudaGetLastError();  // the range may span several registrations, which the ring does not mind
  }
  upload_from(target, bytes, [&](void *out, size_t offset, size_t size) {
    std::memcpy(out, from + offset, size);
  });
}

void Uploader::upload_from(void *target, size_t bytes, const Reader &read) {
  const auto copy_part = [&](size_t part) {
    const size_t offset = part * kSlotBytes, size = lesser(kSlotBytes, bytes - offset);
    const auto give_back = [this](Slot *slot) { return_slot(slot); };
    const std::unique_ptr<Slot, decltype(give_back)> slot(take_slot(), give_back);
    check(cudaSetDevice(index_), "selecting the GPU");
    wait_for(slot->emptied, 0, "uploading");
    read(slot->buffer, offset, size);
    check(cudaMemcpyAsync(static_cast<u8 *>(target) + offset, slot->buffer, size,
                          cudaMemcpyHostToDevice, stream_.get()),
          "uploading");
    record(slot->emptied, stream_);
  };
  try {
    parallel_for(divide_up(bytes, kSlotBytes), copy_part, threads_);
  } catch (...) {
    cudaStreamSynchronize(stream_.get());  // the target is about to be reused
    throw;
  }
  wait();
}

Uploader::Slot *Uploader::take_slot() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return !free_.empty(); });
  Slot *slot = free_.front();
  free_.pop_front();
  return slot;
}

void Uploader::return_slot(Slot *slot) {
  const std::lock_guard lock(mutex_);
  free_.push_back(slot);
  returned_.notify_one();
}

void Uploader::wait() {
  try {
    const Event done = make_event();
    record(done, stream_);
    wait_for(done, 100e-6, "uploading");
  } catch (...) {
    cudaStreamSynchronize(stream_.get());  // the caller is about to free the source
    throw;
  }
}

}  // namespace g16::gpu
