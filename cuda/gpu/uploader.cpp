#include "gpu/uploader.hpp"

#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "support/thread_pool.hpp"

namespace g16::gpu {
namespace {

constexpr size_t kSlotBytes = 2 << 20;
constexpr size_t kMostThreads = 10;
constexpr size_t kSlotsPerThread = 3;
constexpr size_t kPinnedPartBytes = 32 << 20;
// The bus idles from a copy's end until its thread wakes, so the last parts are waited for awake.
constexpr double kTailSeconds = 1.5e-3;

bool is_pinned(const void *address) {
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, address) == cudaSuccess) {
    return attributes.type == cudaMemoryTypeHost;
  }
  cudaGetLastError();
  return false;
}

// Only the GPU will read the slot, so its old contents need not be brought into the cache first.
void copy_to_slot(u8 *slot, const u8 *source, size_t bytes) {
  size_t done = 0;
#ifdef __x86_64__
  constexpr size_t kLine = 64, kLookAhead = 2048;
  for (; done + kLookAhead < bytes; done += kLine) {
    _mm_prefetch(source + done + kLookAhead, _MM_HINT_T1);
    G16_UNROLL
    for (size_t at = 0; at < kLine; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i *>(slot + done + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i *>(source + done + at)));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(slot + done, source + done, bytes - done);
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
  if (is_pinned(from) && is_pinned(from + bytes - 1) &&
      upload_pinned(static_cast<u8 *>(target), from, bytes)) {
    return;
  }
  upload_from(target, bytes, [&](void *out, size_t offset, size_t size) {
    copy_to_slot(static_cast<u8 *>(out), from + offset, size);
  });
}

// Two parts are queued at a time, which keeps the bus busy and lets another thread's copy in.
bool Uploader::upload_pinned(u8 *target, const u8 *source, size_t bytes) {
  bool accepted = true;
  completely([&] {
    const Event copied[2] = {make_event(), make_event()};
    for (size_t part = 0; accepted && part * kPinnedPartBytes < bytes; part++) {
      const size_t offset = part * kPinnedPartBytes;
      if (part >= 2) wait_for(copied[part % 2], 0, "uploading");
      accepted = cudaMemcpyAsync(target + offset, source + offset,
                                 lesser(kPinnedPartBytes, bytes - offset), cudaMemcpyHostToDevice,
                                 stream_.get()) == cudaSuccess;
      // A range may span several registrations, which the ring does not mind.
      if (!accepted) cudaGetLastError();
      record(copied[part % 2], stream_);
    }
  });
  return accepted;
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
  completely([&] { parallel_for(divide_up(bytes, kSlotBytes), copy_part, threads_); });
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

void Uploader::completely(const std::function<void()> &queue_copies) {
  try {
    queue_copies();
    const Event done = make_event();
    record(done, stream_);
    wait_for(done, kTailSeconds, "uploading");
  } catch (...) {
    cudaStreamSynchronize(stream_.get());  // the source and the target are about to be reused
    throw;
  }
}

}  // namespace g16::gpu
