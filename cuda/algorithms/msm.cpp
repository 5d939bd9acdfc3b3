#include "algorithms/msm.hpp"

#include <vector>

#include "algorithms/bucket_sums.hpp"
#include "algorithms/msm_plan.hpp"

namespace g16 {
namespace {

// Leaves out the entries whose digit is zero. The result stays in what it took of the scratch.
SortedEntries sort_digits(Device &device, ListDigits digits, Arena &scratch) {
  const u32 count = digits.term_count * digits.window_count;
  const u32 buckets = digits.window_count << digits.windows.bucket_bits();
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
  return {pairs.values, pairs.keys, starts, device.read(starts + buckets), buckets};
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
                  BitSums<F> &sums) {
  const SortedEntries sorted = sort_digits(device, digits, scratch);
  if (sorted.count == 0) return;
  Xyzz<F> *buckets = scratch.take<Xyzz<F>>(sorted.buckets);
  sum_buckets(device, bases, sorted, buckets, scratch);

  const u32 bucket_bits = digits.windows.bucket_bits();
  const auto folds = fold_buckets(device, buckets, digits.window_count, bucket_bits, scratch);
  for (u32 place = 0; place < digits.window_count; place++) {
    const u32 start = digits.windows.start(digits.first_window + place);
    const Xyzz<F> *window = &folds[place * (bucket_bits + 1)];
    sums.add(start, window[0]);
    for (u32 bit = 0; bit < bucket_bits; bit++) sums.add(start + bit, window[1 + bit]);
  }
}

template <class F>
void msm(Device &device, const Affine<F> *bases, const Terms &terms, Arena scratch,
         BitSums<F> &sums, u32 windows) {
  for (const ListDigits &step :
       plan_msm(terms, sizeof(Xyzz<F>), scratch.left(), device.tuning(), windows)) {
    add_msm_step(device, bases, step, scratch, sums);
  }
}

template <class F>
void sum_bases(Device &device, const Affine<F> *bases, const u32 *indices, u32 count, Arena scratch,
               BitSums<F> &sums) {
  if (count == 0) return;
  Xyzz<F> *bucket = scratch.take<Xyzz<F>>(1);
  sum_buckets(device, bases, {indices, nullptr, nullptr, count, 1}, bucket, scratch);
  sums.add(0, device.read(bucket));
}

template void add_msm_step(Device &, const Affine<Fp> *, const ListDigits &, Arena, BitSums<Fp> &);
template void msm(Device &, const Affine<Fp> *, const Terms &, Arena, BitSums<Fp> &, u32);
template void msm(Device &, const Affine<Fp2> *, const Terms &, Arena, BitSums<Fp2> &, u32);
template void sum_bases(Device &, const Affine<Fp> *, const u32 *, u32, Arena, BitSums<Fp> &);
template void sum_bases(Device &, const Affine<Fp2> *, const u32 *, u32, Arena, BitSums<Fp2> &);

}  // namespace g16
