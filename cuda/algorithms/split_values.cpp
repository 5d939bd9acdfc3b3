#include "algorithms/split_values.hpp"

#include "algorithms/msm_plan.hpp"

namespace g16 {

size_t SplitValues::scratch_bytes(size_t words, size_t witnesses, size_t others) {
  constexpr size_t kListed = 2 * sizeof(u32), kBytesPerValue = kListed + 2;
  if (witnesses == 1) return kBytesPerValue * 64 * words;
  const size_t counts = 2 * sizeof(u32) * (witnesses + 2) * words;
  const size_t buckets = (sizeof(Xyzz<Fp2>) + kBucketUpkeepBytes) << witnesses;
  return counts + (kListed + kBytesPerValue) * 64 * words + (kListed + 1) * others + buckets;
}

SplitValues::SplitValues(Device &device, Fr *values, u32 count, Arena &scratch)
    : device_(device), scalars_(reinterpret_cast<const SignedScalar *>(values)) {
  const u32 words = u32(divide_up(count, 64));
  masks_ = {scratch.take<u64>(words), scratch.take<u64>(words), words, 1};
  Arena temporary = scratch;
  u64 *fault = temporary.take<u64>(1);
  u64 *kinds = temporary.take<u64>(size_t(words) * 8);
  device.fill(fault, u8(kNoFault), sizeof(u64));
  device.run(ClassifyValues{{}, values, count, reinterpret_cast<u8 *>(kinds), fault},
             size_t(words) * 64);
  device.run(PackKinds{{}, kinds, masks_}, words);
  fault_ = device.read(fault);
}

SplitValues::SplitValues(Device &device, KindMasks masks, Fr *others, u32 count, Arena &scratch)
    : device_(device), scalars_(reinterpret_cast<const SignedScalar *>(others)), masks_(masks) {
  device.run(SignValues{{}, others}, count);
  ranks_ = count_terms({}, scratch);
}

const u32 *SplitValues::count_terms(QueryDensity density, Arena &scratch) const {
  const u32 count = (masks_.witnesses + 2) * masks_.words;
  u32 *offsets = scratch.take<u32>(count);
  device_.run(CountTerms{{}, masks_, density, offsets}, masks_.words);
  device_.exclusive_sum(offsets, count, scratch);
  return offsets;
}

SplitTerms SplitValues::terms_of(QueryDensity density, Arena &scratch) const {
  const u32 *offsets = count_terms(density, scratch);
  const u32 ones = device_.read(offsets + masks_.words);
  const u32 others = device_.read(offsets + (1 + masks_.witnesses) * masks_.words) - ones;

  const bool are_several = masks_.witnesses > 1;
  const TermLists lists{scratch.take<u32>(ones), are_several ? scratch.take<u32>(ones) : nullptr,
                        scratch.take<u32>(others), scratch.take<u32>(others),
                        are_several ? scratch.take<u8>(others) : nullptr};
  device_.run(ListTerms{{}, masks_, density, offsets, ranks_, lists}, size_t(masks_.words) * 64);
  return {{lists.one_bases, lists.patterns, ones},
          {scalars_, lists.other_positions, lists.other_bases, others, lists.other_witnesses,
           masks_.witnesses}};
}

}  // namespace g16
