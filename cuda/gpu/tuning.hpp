#pragma once

#include "device/tuning.hpp"

namespace g16::gpu {

Tuning tuning_for(int index);

}  // namespace g16::gpu
