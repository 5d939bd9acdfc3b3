// What the GPU back end needs from nvcc. The tests' emulated GPU supplies the same functions.
#pragma once

#include <cuda_runtime_api.h>

#include "device/device.hpp"

namespace g16::gpu {

cudaError_t launch(const ScalarKernel &kernel, u32 indices, cudaStream_t stream);
cudaError_t launch(const PointKernel<Fp> &kernel, u32 indices, cudaStream_t stream);
cudaError_t launch(const PointKernel<Fp2> &kernel, u32 indices, cudaStream_t stream);
cudaError_t launch(const KeyKernel &kernel, u32 indices, cudaStream_t stream);

cudaError_t sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare,
                       cudaStream_t stream);
cudaError_t exclusive_sum(u32 *values, u32 count, Arena spare, cudaStream_t stream);

}  // namespace g16::gpu
