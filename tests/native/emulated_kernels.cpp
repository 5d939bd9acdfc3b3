// Stands in for the files that nvcc compiles. The kernels are the product's own, with the GPU's
// limb arithmetic.
#include <atomic>
#include <numeric>

#include "cpu/radix_sort.hpp"
#include "cpu/run_kernel.hpp"
#include "emulated_runtime.hpp"
#include "gpu/capability.hpp"
#include "gpu/launch.hpp"

namespace g16::gpu {
namespace {

std::atomic<void (*)()> on_launch{nullptr};

cudaError_t enqueue(const Kernel &kernel, u32 indices, cudaStream_t stream) {
  if (const auto callback = on_launch.load()) callback();
  if (emulated::is_foreign(stream)) return cudaErrorNoKernelImageForDevice;
  return emulated::enqueue(stream, [=] { cpu::run_kernel(kernel, indices); });
}

// Overwrites somewhat more than CUB asks for.
cudaError_t use_spare(Arena spare, u32 count, cudaStream_t stream) {
  const size_t bytes = count / 2 + 16384;
  return bytes > spare.left() ? cudaErrorInvalidValue
                              : cudaMemsetAsync(spare.take<u8>(bytes), 0x5a, bytes, stream);
}

}  // namespace

// Called on the launching thread before each kernel. May be null.
extern "C" void emulated_on_launch(void (*callback)()) { on_launch = callback; }

int least_capability() { return 75; }

cudaError_t launch(const ScalarKernel &kernel, u32 indices, cudaStream_t stream) {
  const NttLayers *pass = std::get_if<NttPass<true>>(&kernel);
  if (!pass) pass = std::get_if<NttPass<false>>(&kernel);
  if (pass && pass->tile_bits > NttLayers::kGpuTileBits) return cudaErrorInvalidValue;
  return enqueue(kernel, indices, stream);
}

cudaError_t launch(const PointKernel<Fp> &kernel, u32 indices, cudaStream_t stream) {
  return enqueue(kernel, indices, stream);
}

cudaError_t launch(const PointKernel<Fp2> &kernel, u32 indices, cudaStream_t stream) {
  return enqueue(kernel, indices, stream);
}

cudaError_t launch(const KeyKernel &kernel, u32 indices, cudaStream_t stream) {
  return enqueue(kernel, indices, stream);
}

// The result always lands in the spare buffers, as CUB's may.
cudaError_t sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare,
                       cudaStream_t stream) {
  if (const cudaError_t status = use_spare(spare, count, stream)) return status;
  const PairBuffers given = pairs;
  pairs = {given.spare_keys, given.spare_values, given.keys, given.values};
  return emulated::enqueue(stream, [=] {
    PairBuffers sorted = given;
    cpu::radix_sort(sorted, count, key_bits);
    if (sorted.keys != given.keys) return;
    std::swap_ranges(given.keys, given.keys + count, given.spare_keys);
    std::swap_ranges(given.values, given.values + count, given.spare_values);
  });
}

cudaError_t exclusive_sum(u32 *values, u32 count, Arena spare, cudaStream_t stream) {
  if (const cudaError_t status = use_spare(spare, count, stream)) return status;
  return emulated::enqueue(stream,
                           [=] { std::exclusive_scan(values, values + count, values, 0u); });
}

}  // namespace g16::gpu
