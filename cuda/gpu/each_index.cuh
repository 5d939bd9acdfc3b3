// Runs a kernel with one GPU thread for each index.
#pragma once

#include "gpu/launch.hpp"

namespace g16::gpu {

template <class K>
__global__ void __launch_bounds__(K::kBlockThreads, K::kBlocksPerProcessor)
    each_index(const __grid_constant__ K kernel, u32 indices) {
  const u32 index = blockIdx.x * K::kBlockThreads + threadIdx.x;
  if (index < indices) kernel(index);
}

template <class K>
cudaError_t enqueue(const K &kernel, u32 indices, cudaStream_t stream) {
  const u32 blocks = u32(divide_up(indices, K::kBlockThreads));
  each_index<<<blocks, K::kBlockThreads, 0, stream>>>(kernel, indices);
  return cudaGetLastError();
}

}  // namespace g16::gpu
