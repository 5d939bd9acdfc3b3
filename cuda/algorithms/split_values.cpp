#include "algorithms/split_values.hpp"

namespace g16 {

SplitValues::SplitValues(Device &device, Fr *values, u32 count, Arena &scratch)
    : device_(device),
      scalars_(reinterpret_cast<const SignedScalar *>(values)),
      words_(u32(divide_up(count, 64))),
      masks_(scratch.take<KindMasks>(words_)) {
  Arena temporary = scratch;
  u64 *fault = temporary.take<u64>(1);
  u64 *kinds = temporary.take<u64>(size_t(words_) * 8);
  device.fill(fault, u8(kNoFault), sizeof(u64));
  device.run(ClassifyValues{{}, values, count, reinterpret_cast<u8 *>(kinds), fault},
             size_t(words_) * 64);
  device.run(PackKinds{{}, kinds, masks_}, words_);
  fault_ = device.read(fault);
}

SplitTerms SplitValues::terms_of(QueryDensity density, Arena &scratch) const {
  u32 *offsets = scratch.take<u32>(3 * size_t(words_));
  device_.run(CountTerms{{}, masks_, density, words_, offsets}, words_);
  device_.exclusive_sum(offsets, 3 * words_, scratch);
  const u32 ones = device_.read(offsets + words_), terms = device_.read(offsets + 2 * words_);

  u32 *base_indices = scratch.take<u32>(terms), *positions = scratch.take<u32>(terms - ones);
  device_.run(ListTerms{{}, masks_, density, words_, offsets, base_indices, positions},
              size_t(words_) * 64);
  return {base_indices, ones, {scalars_, positions, base_indices + ones, terms - ones}};
}

}  // namespace g16
