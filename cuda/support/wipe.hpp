#pragma once

#include <cstring>

#include "field/portability.hpp"

namespace g16 {

// Overwrites the frames of the calls before it, where secrets may have been spilled.
G16_OUTLINE void wipe_stack() {
  u8 frames[32 << 10];
  explicit_bzero(frames, sizeof frames);
}

}  // namespace g16
