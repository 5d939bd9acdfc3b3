// Sorting and scanning, by CUB.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu/launch.hpp"

namespace g16::gpu {

cudaError_t sort_pairs(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare,
                       cudaStream_t stream) {
  cub::DoubleBuffer<u32> keys(pairs.keys, pairs.spare_keys);
  cub::DoubleBuffer<u32> values(pairs.values, pairs.spare_values);
  size_t bytes = spare.left();
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(
      spare.take<u8>(bytes), bytes, keys, values, int(count), 0, int(key_bits), stream);
  pairs = {keys.Current(), values.Current(), keys.Alternate(), values.Alternate()};
  return status;
}

cudaError_t exclusive_sum(u32 *values, u32 count, Arena spare, cudaStream_t stream) {
  size_t bytes = spare.left();
  return cub::DeviceScan::ExclusiveSum(spare.take<u8>(bytes), bytes, values, values, int(count),
                                       stream);
}

}  // namespace g16::gpu
