#include "gpu/each_index.cuh"

namespace g16::gpu {
namespace {

constexpr u32 kTileSlots = 1u << NttLayers::kGpuTileBits;
constexpr u32 kTeamThreads = 128, kTeamsPerProcessor = 5;

// A thread block, with the tile in shared memory. Keeping the two halves of each value apart, and
// shuffling each run of eight slots, lets neighbouring threads use different banks.
struct BlockTeam {
  uint4 *low, *high;

  template <class Body>
  __device__ __forceinline__ void for_each(u32 count, const Body &body) {
    G16_NO_UNROLL
    for (u32 index = threadIdx.x; index < count; index += kTeamThreads) body(index);
    __syncthreads();
  }

  __device__ __forceinline__ static u32 place(u32 slot) {
    return slot ^ (slot >> NttLayers::kGroupBits & 7);
  }

  __device__ __forceinline__ Fr get(u32 slot) const {
    const uint4 halves[2] = {low[place(slot)], high[place(slot)]};
    Fr value;
    memcpy(&value, halves, sizeof value);
    return value;
  }

  __device__ __forceinline__ void set(u32 slot, const Fr &value) {
    const Fr::Plain &bits = value.value;
    low[place(slot)] = make_uint4(bits.word(0), bits.word(1), bits.word(2), bits.word(3));
    high[place(slot)] = make_uint4(bits.word(4), bits.word(5), bits.word(6), bits.word(7));
  }
};

template <class Pass>
__global__ void __launch_bounds__(kTeamThreads, kTeamsPerProcessor)
    each_tile(const __grid_constant__ Pass pass) {
  __shared__ uint4 low[kTileSlots], high[kTileSlots];
  BlockTeam team{low, high};
  pass(blockIdx.x, team);
}

template <bool kToCoefficients>
cudaError_t enqueue(const NttPass<kToCoefficients> &pass, u32 tiles, cudaStream_t stream) {
  each_tile<<<tiles, kTeamThreads, 0, stream>>>(pass);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch(const ScalarKernel &kernel, u32 indices, cudaStream_t stream) {
  return std::visit([&](const auto &chosen) { return enqueue(chosen, indices, stream); }, kernel);
}

}  // namespace g16::gpu
