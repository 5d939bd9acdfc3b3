#pragma once

#include "device/device.hpp"

namespace g16 {

// A batched affine addition moves about 640 bytes to save four products, so it wins only where a
// card's memory keeps up with its multiplier. Unless the choice is made already, this times one
// step of a large MSM both ways, and keeps the faster. Small domains and small scratch leave it
// open.
void choose_additions(Device &device, size_t domain, Arena scratch);

}  // namespace g16
