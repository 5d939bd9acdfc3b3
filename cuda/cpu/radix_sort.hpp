#pragma once

#include "device/device.hpp"

namespace g16::cpu {

// Stable, by the low `key_bits` bits, on the host pool.
void radix_sort(PairBuffers &pairs, u32 count, u32 key_bits);

}  // namespace g16::cpu
