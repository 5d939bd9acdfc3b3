#pragma once

#include <sys/mman.h>

#include <cstdlib>

#include "device/device.hpp"

namespace g16 {

// Ordinary memory. Large blocks ask for huge pages, since an MSM reads its bases at random.
inline Block allocate_pageable(size_t bytes, size_t alignment = Arena::kAlignment) {
  constexpr size_t kHugePage = 2 << 20;
  const bool large = bytes >= 2 * kHugePage;
  void *memory;
  if (posix_memalign(&memory, large ? kHugePage : alignment, bytes) != 0) {
    throw Error(G16_ERROR_MEMORY, "could not allocate ", bytes, " bytes of host memory");
  }
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return Block(static_cast<u8 *>(memory), [](u8 *block) { std::free(block); });
}

}  // namespace g16
