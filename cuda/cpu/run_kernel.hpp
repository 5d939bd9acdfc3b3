#pragma once

#include "kernels/kernel.hpp"

namespace g16::cpu {

// Runs every index on the host pool.
void run_kernel(const Kernel &kernel, u32 indices);

}  // namespace g16::cpu
