#pragma once

#include "field/portability.hpp"

namespace g16 {

// What the algorithms need to know about a device. None of it changes a result.
struct Tuning {
  u32 ntt_tile_bits;
  u32 sort_pass_bits;     // of a key, that one pass of the sort takes
  u32 lanes;              // threads that run in step
  u32 affine_threads[2];  // that AddPairs can keep running at once, in G1 and in G2
  u32 least_batch;        // pairs for each of them, below which an inversion does not pay
  u32 most_batch;         // 0 to add in XYZZ coordinates only
  u32 tile_entries;       // of an MSM, that are worth asking memory for; twice as many may be used
  size_t least_scratch;   // bytes that let every algorithm run, however slowly
  size_t reserve_bytes;   // of free memory, left to the driver
};

}  // namespace g16
