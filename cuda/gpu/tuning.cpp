#include "gpu/tuning.hpp"

#include "gpu/runtime.hpp"
#include "kernels/kernel.hpp"

namespace g16::gpu {
namespace {

// A batched affine addition moves about 640 bytes to save four products, so it wins only where the
// memory keeps up with the multiplier. An H100 has 120 bytes a product, an A100 about 100, an
// RTX 3090 63 and an RTX 4090 29.
constexpr double kAffineBytesPerProduct = 80;

// A multiprocessor makes 32 wide multiply-adds a cycle, and a product in Fp needs 300.
constexpr double kProductsPerCycle = 32.0 / 300;

template <class F>
constexpr u32 kAffineThreadsPerProcessor =
    AffineKernel<F>::kBlockThreads * AffineKernel<F>::kBlocksPerProcessor;

}  // namespace

Tuning tuning_for(int index) {
  const auto attribute = [&](cudaDeviceAttr name) {
    int value;
    check(cudaDeviceGetAttribute(&value, name, index), "reading the GPU's properties");
    return u32(value);
  };
  const u32 processors = attribute(cudaDevAttrMultiProcessorCount);
  const double products = kProductsPerCycle * processors * attribute(cudaDevAttrClockRate);
  const double bytes =
      2.0 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;

  Tuning tuning{};
  tuning.ntt_tile_bits = NttLayers::kGpuTileBits;
  tuning.sort_pass_bits = 8;
  tuning.lanes = 32;
  tuning.affine_threads[0] = processors * kAffineThreadsPerProcessor<Fp>;
  tuning.affine_threads[1] = processors * kAffineThreadsPerProcessor<Fp2>;
  tuning.least_batch = 16;
  tuning.most_batch = bytes >= kAffineBytesPerProduct * products ? 256 : 0;
  tuning.tile_entries = 1 << 26;
  tuning.least_scratch = 1 << 20;
  tuning.reserve_bytes = 256 << 20;
  return tuning;
}

}  // namespace g16::gpu
