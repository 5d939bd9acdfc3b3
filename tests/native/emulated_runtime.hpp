// A stand-in for the CUDA runtime, so that a machine without a GPU runs the GPU back end.
//
// It is as unkind as CUDA may be. A stream's work runs only when somebody waits for it, so a
// missing wait gives a wrong answer every time. New memory holds rubbish, the host may not touch
// it, and copies must stay inside an allocation of the current GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace emulated {

// Whether the library has no code for its card.
bool is_foreign(cudaStream_t stream);

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace emulated
