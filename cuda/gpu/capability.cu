#include <algorithm>

#include "gpu/capability.hpp"

int g16::gpu::least_capability() { return std::min({__CUDA_ARCH_LIST__}) / 10; }
