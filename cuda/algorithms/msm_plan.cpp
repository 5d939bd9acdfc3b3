#include "algorithms/msm_plan.hpp"

#include <algorithm>

namespace g16 {
namespace {

constexpr size_t kSortBytes = 4 * sizeof(u32);  // for each entry
constexpr u32 kFewestWindows = 11, kMostWindows = 127;
constexpr size_t kMostEntries = size_t(1) << 28;

// In field products. A bucket costs two full additions in the fold, and with affine levels also the
// mixed additions at its ragged edges.
double cost_of(u32 terms, u32 sums, Windows windows, const Tuning &tuning) {
  const double entries = double(terms) * windows.count;
  const bool affine =
      tuning.most_batch > 0 && entries >= 4.0 * tuning.affine_threads[0] * tuning.least_batch;
  double buckets = 0;
  for (u32 window = 0; window < windows.count; window++)
    buckets += sums << (windows.width(window) - 1);
  return affine ? 7.5 * entries + 70 * buckets : 10.5 * entries + 20 * buckets;
}

Windows cheapest_windows(u32 terms, u32 sums, size_t most_buckets, const Tuning &tuning) {
  Windows best{kMostWindows};
  for (Windows fewer = best; --fewer.count >= kFewestWindows;) {
    if (size_t(1) << fewer.bucket_bits() > most_buckets) break;
    if (cost_of(terms, sums, fewer, tuning) < cost_of(terms, sums, best, tuning)) best = fewer;
  }
  return best;
}

}  // namespace

// The sort gets up to 3/8 of the scratch and the buckets 1/4. The tree takes the rest. Fewer pieces
// need fewer windows, which is worth half of the scratch for the sort of a single one.
std::vector<ListDigits> plan_msm(const Terms &terms, size_t bucket_bytes, size_t scratch_bytes,
                                 const Tuning &tuning, u32 window_count) {
  if (terms.count == 0) return {};
  const auto entries_in = [](size_t bytes) {
    return std::clamp<size_t>(bytes / kSortBytes, 1, kMostEntries);
  };
  const size_t most_terms = entries_in(scratch_bytes / 2);
  const size_t most_entries = entries_in(scratch_bytes / 8 * 3);
  const size_t most_buckets =
      scratch_bytes / 4 / (bucket_bytes + kBucketUpkeepBytes) / terms.sum_count;
  const u32 piece = u32(divide_up(terms.count, divide_up(terms.count, most_terms)));
  const Windows windows = window_count
                              ? Windows{window_count}
                              : cheapest_windows(piece, terms.sum_count, most_buckets, tuning);
  const size_t fitting = std::min(std::min<size_t>(most_entries, tuning.tile_entries) / piece,
                                  most_buckets >> windows.bucket_bits());
  const u32 group =
      u32(divide_up(windows.count, divide_up(windows.count, std::max<size_t>(fitting, 1))));

  std::vector<ListDigits> steps;
  for (u32 term = 0; term < terms.count; term += piece) {
    for (u32 window = 0; window < windows.count; window += group) {
      steps.push_back({{},
                       terms,
                       term,
                       lesser(piece, terms.count - term),
                       windows,
                       window,
                       lesser(group, windows.count - window),
                       nullptr,
                       nullptr});
    }
  }
  return steps;
}

size_t useful_msm_scratch(size_t terms, const Tuning &tuning) {
  constexpr size_t kTypicalWindows = 24, kBytesPerTileEntry = 160, kBytesPerTerm = 24;
  return tuning.least_scratch + kBytesPerTerm * terms +
         kBytesPerTileEntry * std::min<size_t>(kTypicalWindows * terms, tuning.tile_entries);
}

}  // namespace g16
