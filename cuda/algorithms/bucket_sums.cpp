#include "algorithms/bucket_sums.hpp"

#include <algorithm>

namespace g16 {
namespace {

template <class F>
u32 affine_threads(const Tuning &tuning) {
  return tuning.affine_threads[sizeof(F) == sizeof(Fp) ? 0 : 1];
}

// A level pays while it has enough pairs to share out the inversions, and while buckets have enough
// nodes that halving them outweighs the extra node at their edges.
template <class F>
u32 affine_levels_for(u32 leaves, u32 bucket_leaves, const Tuning &tuning) {
  constexpr u32 kLeastNodesInBucket = 6;
  u32 levels = 0;
  while (tuning.most_batch > 0 && bucket_leaves >> levels >= kLeastNodesInBucket &&
         leaves >> (levels + 1) >= affine_threads<F>(tuning) * tuning.least_batch) {
    levels++;
  }
  return levels;
}

template <template <class> class Reader, class F>
void add_pairs(Device &device, const Tree<F> &tree, u32 level) {
  // Whole waves of threads with equal batches, so that the device is full until the end.
  const Tuning tuning = device.tuning();
  const u32 pairs = tree.shape.nodes(level), offset = tree.shape.offset(level);
  const size_t threads = affine_threads<F>(tuning);
  const size_t waves = divide_up(pairs, threads * tuning.most_batch);
  const u32 batch = u32(divide_up(pairs, threads * waves));
  device.run(AddPairs<F, Reader>{{},
                                 tree.affine_level(level - 1),
                                 tree.xs + offset,
                                 tree.ys + offset,
                                 pairs,
                                 batch,
                                 tuning.lanes},
             divide_up(pairs, size_t(batch) * tuning.lanes) * tuning.lanes);
}

const u32 *order_by_work(Device &device, const TreeShape &shape, u32 buckets, Arena &scratch) {
  if (device.tuning().lanes == 1 || buckets == 1) return nullptr;
  PairBuffers ranks = PairBuffers::take(scratch, buckets);
  device.run(RankBuckets{{}, shape, ranks.keys, ranks.values}, buckets);
  device.sort(ranks, buckets, RankBuckets::kKeyBits, scratch);
  return ranks.values;
}

template <class F>
void add_tile(Device &device, const Affine<F> *bases, const SortedEntries &sorted, u32 first_entry,
              u32 leaves, Xyzz<F> *buckets, Arena scratch) {
  const u32 bucket_leaves = u32(divide_up(sorted.count, sorted.buckets));
  Tree<F> tree{};
  TreeShape &shape = tree.shape;
  shape = {sorted.keys, sorted.starts, first_entry, leaves, 0, 0};
  shape.affine_levels = affine_levels_for<F>(leaves, bucket_leaves, device.tuning());
  // Narrower windows have twice the average, and no thread should add more than a few hundred
  // nodes.
  const u64 heavy_nodes =
      sorted.are_few ? 8 : std::min<u64>(24 + 3 * u64(bucket_leaves >> shape.affine_levels), 512);
  shape.heavy_leaves = u32(std::min<u64>(heavy_nodes << shape.affine_levels, leaves));

  const u32 *order = order_by_work(device, shape, sorted.buckets, scratch);
  const u32 top_nodes = shape.nodes(shape.affine_levels);
  tree.leaves = PointList<F>::of_bases(bases, sorted.entries + first_entry);
  tree.xs = scratch.take<F>(leaves - top_nodes);
  tree.ys = scratch.take<F>(leaves - top_nodes);
  tree.upper = scratch.take<Xyzz<F>>(top_nodes / ((1 << TreeShape::kUpperBits) - 1));

  u32 level = 1;
  if (shape.affine_levels > 0) add_pairs<BaseReader>(device, tree, level++);
  for (; level <= shape.affine_levels; level++) add_pairs<ArrayReader>(device, tree, level);
  for (; shape.heavy_leaves < leaves && shape.nodes(level) > 0; level++) {
    device.run(SumHeavyNodes<F>{{}, tree, level}, shape.nodes(level));
  }
  device.run(FillBuckets<F>{{}, tree, order, buckets}, sorted.buckets);
}

}  // namespace

template <class F>
void sum_buckets(Device &device, const Affine<F> *bases, const SortedEntries &sorted,
                 Xyzz<F> *buckets, Arena scratch) {
  device.fill(buckets, 0, sorted.buckets * sizeof(Xyzz<F>));
  if (sorted.count == 0) return;

  // The stored levels hold less than one affine point a leaf, or a seventh of an XYZZ point.
  const Tuning tuning = device.tuning();
  const size_t leaf_bytes =
      tuning.most_batch > 0 ? sizeof(Affine<F>) : divide_up(sizeof(Xyzz<F>), 7);
  const size_t fixed_bytes = 4 * sizeof(u32) * sorted.buckets + 8 * Arena::kAlignment;
  const size_t most_leaves =
      std::clamp<size_t>((scratch.left() - std::min(scratch.left(), fixed_bytes)) / leaf_bytes, 1,
                         2 * size_t(tuning.tile_entries));
  const size_t tile = divide_up(sorted.count, divide_up(sorted.count, most_leaves));
  for (size_t first = 0; first < sorted.count; first += tile) {
    const u32 leaves = u32(std::min(tile, sorted.count - first));
    add_tile(device, bases, sorted, u32(first), leaves, buckets, scratch);
  }
}

template void sum_buckets(Device &, const Affine<Fp> *, const SortedEntries &, Xyzz<Fp> *, Arena);
template void sum_buckets(Device &, const Affine<Fp2> *, const SortedEntries &, Xyzz<Fp2> *, Arena);

}  // namespace g16
