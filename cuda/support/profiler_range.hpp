#pragma once

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define G16_NVTX(call) call
#else
#define G16_NVTX(call)
#endif

namespace g16 {

// An NVTX range, which costs next to nothing unless a profiler is attached.
class ProfilerRange {
 public:
  explicit ProfilerRange([[maybe_unused]] const char *name) { G16_NVTX(nvtxRangePushA(name)); }
  ~ProfilerRange() { G16_NVTX(nvtxRangePop()); }
  ProfilerRange(const ProfilerRange &) = delete;
  ProfilerRange &operator=(const ProfilerRange &) = delete;
};

}  // namespace g16
