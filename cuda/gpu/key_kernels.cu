#include "gpu/each_index.cuh"

namespace g16::gpu {

cudaError_t launch(const KeyKernel &kernel, u32 indices, cudaStream_t stream) {
  return std::visit([&](const auto &chosen) { return enqueue(chosen, indices, stream); }, kernel);
}

}  // namespace g16::gpu
