#pragma once

#include "device/device.hpp"

namespace g16::cpu {

// A pass writes to two places for each value of its digit, and they must all stay in cache.
constexpr u32 kMostDigitBits = 9;

// Stable, by the low `key_bits` bits, on the host pool.
void radix_sort(PairBuffers &pairs, u32 count, u32 key_bits);

}  // namespace g16::cpu
