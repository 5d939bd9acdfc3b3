// Bucket sums as range queries in a segment tree over the sorted entries.
//
// The tree's lower levels add neighbours without regard to buckets, so their work is perfectly even
// and suits batched affine additions. A bucket is then the sum of the few nodes that tile its
// range. Above the affine levels, nodes of eight children exist only inside heavy buckets, which
// keeps every thread's work short however skewed the scalars are.
#pragma once

#include "kernels/affine_pairs.hpp"

namespace g16 {

// The tree over one tile: a run of the sorted entries.
struct TreeShape {
  static constexpr u32 kUpperBits = 3;

  const u32 *keys, *starts;  // of all entries; null when there is one bucket
  u32 first_entry, leaves;
  u32 affine_levels;  // above the leaves
  u32 heavy_leaves;   // a bucket with more is heavy

  // Each level stands for 2^span_bits leaves a node.
  G16_INLINE u32 span_bits(u32 level) const {
    return level <= affine_levels ? level : affine_levels + kUpperBits * (level - affine_levels);
  }

  G16_INLINE u32 nodes(u32 level) const { return u32(u64(leaves) >> span_bits(level)); }

  // Affine levels are stored one after another, and so are upper levels. Leaves are not stored.
  G16_INLINE u32 offset(u32 level) const {
    u32 before = 0;
    G16_NO_UNROLL
    for (u32 lower = level <= affine_levels ? 1 : affine_levels + 1; lower < level; lower++) {
      before += nodes(lower);
    }
    return before;
  }

  G16_INLINE u32 first_leaf(u32 bucket) const {
    if (!starts) return bucket == 0 ? 0 : leaves;
    return lesser(greater(starts[bucket], first_entry) - first_entry, leaves);
  }

  G16_INLINE u32 bucket_of(u32 leaf) const { return keys ? keys[first_entry + leaf] : 0; }
};

// Yields the nodes that tile a bucket, lowest level first.
class NodeWalk {
 public:
  struct Node {
    u32 level, index;
  };

  G16_INLINE NodeWalk(const TreeShape &tree, u32 bucket)
      : begin_(tree.first_leaf(bucket)),
        end_(tree.first_leaf(bucket + 1)),
        affine_levels_(tree.affine_levels),
        heavy_(end_ - begin_ > tree.heavy_leaves) {}

  G16_INLINE bool done() const { return begin_ == end_; }

  G16_INLINE Node next() {
    while (((begin_ | end_) & sibling_mask()) == 0) {
      const u32 bits = level_++ < affine_levels_ ? 1 : TreeShape::kUpperBits;
      begin_ >>= bits, end_ >>= bits;
    }
    return {level_, begin_ & sibling_mask() ? begin_++ : --end_};
  }

  struct Length {
    u32 affine, upper;
  };

  G16_INLINE Length length() const {
    Length counts{};
    for (NodeWalk rest = *this; !rest.done();) {
      const bool affine = rest.next().level <= affine_levels_;
      counts.affine += affine, counts.upper += !affine;
    }
    return counts;
  }

 private:
  // The index bits that tell a node from its siblings. A light bucket has no upper nodes.
  G16_INLINE u32 sibling_mask() const {
    return level_ < affine_levels_ ? 1 : heavy_ ? (1u << TreeShape::kUpperBits) - 1 : ~0u;
  }

  u32 begin_, end_, level_ = 0, affine_levels_;
  bool heavy_;
};

template <class F>
struct Tree {
  TreeShape shape;
  PointList<F> leaves;
  F *xs, *ys;
  Xyzz<F> *upper;

  G16_INLINE PointList<F> affine_level(u32 level) const {
    if (level == 0) return leaves;
    const u32 offset = shape.offset(level);
    return {xs + offset, ys + offset, nullptr};
  }

  G16_INLINE Xyzz<F> *upper_level(u32 level) const { return upper + shape.offset(level); }
};

// Makes the nodes of one upper level that lie wholly inside a heavy bucket.
template <class F>
struct SumHeavyNodes : CurveKernel<F> {
  static constexpr const char *kName = sizeof(F) == sizeof(Fp) ? "sum_heavy_g1" : "sum_heavy_g2";
  Tree<F> tree;
  u32 level;

  G16_INLINE void operator()(u32 node) const {
    const TreeShape &shape = tree.shape;
    const u32 bits = shape.span_bits(level), bucket = shape.bucket_of(node << bits);
    const u32 begin = shape.first_leaf(bucket), end = shape.first_leaf(bucket + 1);
    if (end - begin <= shape.heavy_leaves || (node + 1) << bits > end) return;
    if (level == shape.affine_levels + 1) {
      tree.upper_level(level)[node] = sum_of_children(tree.affine_level(level - 1), node);
    } else {
      tree.upper_level(level)[node] = sum_of_children(tree.upper_level(level - 1), node);
    }
  }

 private:
  template <class Points>
  G16_INLINE static Xyzz<F> sum_of_children(const Points &children, u32 node) {
    Xyzz<F> sum{};
    G16_NO_UNROLL
    for (u32 child = 0; child < 1u << TreeShape::kUpperBits; child++) {
      const auto point = children[node << TreeShape::kUpperBits | child];
      sum.add(point);
    }
    return sum;
  }
};

// Keys that sort buckets by falling work, so that the threads of a warp finish together.
struct RankBuckets : LightKernel {
  static constexpr const char *kName = "rank_buckets";
  static constexpr u32 kKeyBits = 8;
  TreeShape shape;
  u32 *keys, *buckets;

  G16_INLINE void operator()(u32 bucket) const {
    constexpr u32 kLargest = (1u << kKeyBits) - 1;
    const NodeWalk::Length length = NodeWalk(shape, bucket).length();
    keys[bucket] = kLargest - lesser(length.affine + length.upper, kLargest);
    buckets[bucket] = bucket;
  }
};

// Adds to each bucket its entries in this tile.
template <class F>
struct FillBuckets : CurveKernel<F> {
  static constexpr const char *kName =
      sizeof(F) == sizeof(Fp) ? "fill_buckets_g1" : "fill_buckets_g2";
  Tree<F> tree;
  const u32 *order;  // may be null
  Xyzz<F> *buckets;

  G16_INLINE void operator()(u32 index) const {
    const u32 bucket = order ? order[index] : index;
    NodeWalk walk(tree.shape, bucket);
    if (walk.done()) return;
    // Counted loops, so that a warp comes back together before each addition.
    const NodeWalk::Length length = walk.length();
    Xyzz<F> sum = buckets[bucket];
    G16_NO_UNROLL
    for (u32 step = 0; step < length.affine; step++) {
      const NodeWalk::Node node = walk.next();
      sum.add(tree.affine_level(node.level)[node.index]);
    }
    G16_NO_UNROLL
    for (u32 step = 0; step < length.upper; step++) {
      const NodeWalk::Node node = walk.next();
      sum.add(tree.upper_level(node.level)[node.index]);
    }
    buckets[bucket] = sum;
  }
};

}  // namespace g16
