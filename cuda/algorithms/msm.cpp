#include "algorithms/msm.hpp"

#include "algorithms/bucket_sums.hpp"
#include "algorithms/msm_plan.hpp"

namespace g16 {
namespace {

// Leaves out the entries whose digit is zero. The result stays in what it took of the scratch.
SortedEntries sort_digits(Device &device, ListDigits digits, Arena &scratch) {
  const u32 count = digits.term_count * digits.window_count;
  const u32 buckets = digits.bucket_count();
  u32 *starts = scratch.take<u32>(buckets + 1);
  // Each pass of the sort changes sides. If it ends on the first, the second is free again.
  const u32 key_bits = floor_log2(buckets) + 1;
  u32 *const first_keys = scratch.take<u32>(count), *const first_values = scratch.take<u32>(count);
  Arena rest = scratch;
  PairBuffers pairs{first_keys, first_values, rest.take<u32>(count), rest.take<u32>(count)};
  if (divide_up(key_bits, device.tuning().sort_pass_bits) % 2 == 1) {
    pairs = {pairs.spare_keys, pairs.spare_values, first_keys, first_values};
  }
  digits.keys = pairs.keys;
  digits.entries = pairs.values;
  device.run(digits, digits.term_count);
  device.sort(pairs, count, key_bits, rest);
  if (pairs.keys != first_keys || pairs.values != first_values) scratch = rest;
  device.run(FindBuckets{{}, pairs.keys, count, starts}, buckets + 1);
  return {pairs.values, pairs.keys, starts, device.read(starts + buckets), buckets, false};
}

SortedEntries sort_patterns(Device &device, const Ones &ones, u32 bits, Arena &scratch) {
  const u32 buckets = 1u << bits;
  u32 *starts = scratch.take<u32>(buckets + 1);
  Arena rest = scratch;
  PairBuffers pairs{ones.patterns, ones.bases, rest.take<u32>(ones.count),
                    rest.take<u32>(ones.count)};
  device.sort(pairs, ones.count, bits, rest);
  if (pairs.keys != ones.patterns || pairs.values != ones.bases) scratch = rest;
  device.run(FindBuckets{{}, pairs.keys, ones.count, starts}, buckets + 1);
  return {pairs.values, pairs.keys, starts, ones.count, buckets, true};
}

// For each window, the sum of its buckets and then one sum for each bit of a bucket's number.
template <class F>
std::vector<Xyzz<F>> fold_buckets(Device &device, Xyzz<F> *buckets, u32 windows, u32 bucket_bits,
                                  Arena scratch) {
  for (u32 half_bits = bucket_bits; half_bits-- > 0;) {
    device.run(FoldBuckets<F>{{}, buckets, bucket_bits, half_bits},
               windows * (bucket_bits - half_bits) << half_bits);
  }
  std::vector<Xyzz<F>> folds(windows * (bucket_bits + 1));
  Xyzz<F> *collected = scratch.take<Xyzz<F>>(folds.size());
  device.run(CollectFolds<F>{{}, buckets, bucket_bits, collected}, folds.size());
  device.download(folds.data(), collected, folds.size() * sizeof(Xyzz<F>));
  return folds;
}

}  // namespace

template <class F>
void add_msm_step(Device &device, const Affine<F> *bases, const ListDigits &digits, Arena scratch,
                  const SumList<F> &sums) {
  const SortedEntries sorted = sort_digits(device, digits, scratch);
  if (sorted.count == 0) return;
  Xyzz<F> *buckets = scratch.take<Xyzz<F>>(sorted.buckets);
  sum_buckets(device, bases, sorted, buckets, scratch);

  const u32 bucket_bits = digits.bucket_bits(), places = sorted.buckets >> bucket_bits;
  const auto folds = fold_buckets(device, buckets, places, bucket_bits, scratch);
  for (u32 place = 0; place < places; place++) {
    BitSums<F> &sum = *sums[place / digits.window_count];
    const u32 start = digits.windows.start(digits.first_window + place % digits.window_count);
    const Xyzz<F> *window = &folds[place * (bucket_bits + 1)];
    sum.add(start, window[0]);
    for (u32 bit = 0; bit < bucket_bits; bit++) sum.add(start + bit, window[1 + bit]);
  }
}

template <class F>
void msm(Device &device, const Affine<F> *bases, const Terms &terms, Arena scratch,
         const SumList<F> &sums, u32 windows) {
  for (const ListDigits &step :
       plan_msm(terms, sizeof(Xyzz<F>), scratch.left(), device.tuning(), windows)) {
    add_msm_step(device, bases, step, scratch, sums);
  }
}

template <class F>
void sum_ones(Device &device, const Affine<F> *bases, const Ones &ones, Arena scratch,
              const SumList<F> &sums) {
  if (ones.count == 0) return;
  const u32 bits = ones.patterns ? u32(sums.size()) : 0;
  const SortedEntries sorted =
      ones.patterns ? sort_patterns(device, ones, bits, scratch)
                    : SortedEntries{ones.bases, nullptr, nullptr, ones.count, 1, true};
  Xyzz<F> *buckets = scratch.take<Xyzz<F>>(sorted.buckets);
  sum_buckets(device, bases, sorted, buckets, scratch);
  const auto folds = fold_buckets(device, buckets, 1, bits, scratch);
  for (size_t sum = 0; sum < sums.size(); sum++) sums[sum]->add(0, folds[bits ? 1 + sum : 0]);
}

template void add_msm_step(Device &, const Affine<Fp> *, const ListDigits &, Arena,
                           const SumList<Fp> &);
template void msm(Device &, const Affine<Fp> *, const Terms &, Arena, const SumList<Fp> &, u32);
template void msm(Device &, const Affine<Fp2> *, const Terms &, Arena, const SumList<Fp2> &, u32);
template void sum_ones(Device &, const Affine<Fp> *, const Ones &, Arena, const SumList<Fp> &);
template void sum_ones(Device &, const Affine<Fp2> *, const Ones &, Arena, const SumList<Fp2> &);

}  // namespace g16
