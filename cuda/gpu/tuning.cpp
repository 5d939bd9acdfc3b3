#include "gpu/tuning.hpp"

#include "gpu/runtime.hpp"
#include "kernels/kernel.hpp"

namespace g16::gpu {
namespace {

template <class F>
constexpr u32 kAffineThreadsPerProcessor =
    AffineKernel<F>::kBlockThreads * AffineKernel<F>::kBlocksPerProcessor;

}  // namespace

Tuning tuning_for(int index) {
  int processors;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, index),
        "reading the GPU's properties");

  Tuning tuning{};
  tuning.ntt_tile_bits = NttLayers::kGpuTileBits;
  tuning.sort_pass_bits = 8;
  tuning.lanes = 32;
  tuning.affine_threads[0] = processors * kAffineThreadsPerProcessor<Fp>;
  tuning.affine_threads[1] = processors * kAffineThreadsPerProcessor<Fp2>;
  tuning.least_batch = 16;
  tuning.most_batch = 256;
  tuning.tile_entries = 1 << 26;
  tuning.least_scratch = 1 << 20;
  tuning.reserve_bytes = 256 << 20;
  return tuning;
}

}  // namespace g16::gpu
