#include "algorithms/additions.hpp"

#include <cmath>

#include "algorithms/msm.hpp"

namespace g16 {

void choose_additions(Device &device, size_t domain, Arena scratch) {
  // As in a step over H. In a smaller one too few affine additions share each inversion, and the
  // two ways tie on a card where one is a quarter faster.
  constexpr u32 kTermsPerBucket = 64, kFewestWindows = 2, kMostWindows = 4, kRounds = 2;
  constexpr size_t kScratchPerEntry = 128;
  const Tuning tuning = device.tuning();
  const u32 count = tuning.tile_entries / kMostWindows;
  const size_t bytes = count * (sizeof(Affine<Fp>) + sizeof(SignedScalar));
  const size_t spare = scratch.left() - lesser(scratch.left(), bytes + tuning.least_scratch);
  const u32 window_count = u32(lesser<size_t>(spare / kScratchPerEntry / count, kMostWindows));
  if (device.additions() != G16_ADDITIONS_OPEN || domain < count / 4 ||
      window_count < kFewestWindows) {
    return;
  }

  u64 *const noise = scratch.take<u64>(bytes / sizeof(u64));
  device.run(WriteNoise{{}, noise}, bytes / sizeof(u64));
  const auto *bases = reinterpret_cast<const Affine<Fp> *>(noise);
  const Terms terms{reinterpret_cast<const SignedScalar *>(bases + count), nullptr, nullptr, count};
  const Windows windows{
      u32(divide_up(SignedScalar::kDigitBits, floor_log2(count / kTermsPerBucket) + 1))};
  const ListDigits step{{}, terms, 0, count, windows, 0, window_count, nullptr, nullptr};

  int fastest = G16_ADDITIONS_OPEN;
  try {
    double least = INFINITY;
    for (u32 trial = 0; trial < 2 * kRounds; trial++) {
      device.set_additions(trial % 2 == 0 ? G16_ADDITIONS_AFFINE : G16_ADDITIONS_XYZZ);
      BitSums<Fp> unused;
      const double seconds =
          device.seconds_for([&] { add_msm_step(device, bases, step, scratch, {&unused}); });
      if (seconds < least) least = seconds, fastest = device.additions();
    }
  } catch (...) {
    device.set_additions(G16_ADDITIONS_OPEN);
    throw;
  }
  device.set_additions(fastest);
}

}  // namespace g16
