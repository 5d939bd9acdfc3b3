#pragma once

#include "device/device.hpp"

namespace g16 {

// Entries in the order of their buckets. With one bucket, `keys` and `starts` are null.
struct SortedEntries {
  const u32 *entries, *keys, *starts;
  u32 count, buckets;
  bool are_few;  // too few to fill a GPU with a thread each, or very unevenly filled
};

// Queues the work that writes each bucket's sum. kernels/bucket_tree.hpp has the method.
template <class F>
void sum_buckets(Device &device, const Affine<F> *bases, const SortedEntries &sorted,
                 Xyzz<F> *buckets, Arena scratch);

}  // namespace g16
