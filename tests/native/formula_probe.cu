// The formulas as nvcc compiles them, on the current GPU.
#include "api/guard.hpp"
#include "formulas.hpp"
#include "gpu/each_index.cuh"
#include "gpu/runtime.hpp"

using namespace formulas;

namespace {

std::unique_ptr<void, cudaError_t (*)(void *)> copy_of(const void *values, size_t bytes) {
  void *memory;
  gpu::check(cudaMalloc(&memory, bytes), "allocating GPU memory");
  std::unique_ptr<void, cudaError_t (*)(void *)> copy(memory, cudaFree);
  gpu::check(cudaMemcpy(memory, values, bytes, cudaMemcpyHostToDevice), "uploading");
  return copy;
}

}  // namespace

extern "C" g16_error probe_formula_on_gpu(Kind kind, Operation operation, void *left,
                                          const void *right, u32 count, size_t bytes) {
  return guarded([&] {
    const auto results = copy_of(left, bytes), others = copy_of(right, bytes);
    with_kernel(kind, operation, results.get(), others.get(), [&](const auto &kernel) {
      gpu::check(gpu::enqueue(kernel, count, nullptr), "launching a kernel");
    });
    gpu::check(cudaMemcpy(left, results.get(), bytes, cudaMemcpyDeviceToHost), "downloading");
  });
}
