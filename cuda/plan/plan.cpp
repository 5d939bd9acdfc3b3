#include "plan/plan.hpp"

#include <algorithm>

#include "algorithms/msm_plan.hpp"
#include "algorithms/quotient.hpp"
#include "algorithms/split_values.hpp"
#include "witness/witness.hpp"

namespace g16 {
namespace {

constexpr size_t kHeadroomDivisor = 16;
constexpr size_t kMostHeldBack = 512 << 20;

size_t vector_bytes(const Shape &shape) { return Arena::footprint(shape.domain() * sizeof(Fr)); }

size_t resident_bytes(const Shape &shape, const PerQuery<bool> &resident) {
  size_t total = 0;
  for (const Query query : kQueries) total += resident[query] ? shape.bytes(query) : 0;
  return total;
}

size_t staging_bytes(const SliceSize &slice, const PerQuery<bool> &resident) {
  size_t total = 2 * WitnessBuffers::bytes_for(slice.witness_words);
  for (const Query query : kQueries) {
    total += resident[query] ? 0 : Arena::footprint(slice.points[query] * point_bytes(query));
  }
  return total;
}

size_t least_scratch(const SliceSize &slice, const Tuning &tuning) {
  return tuning.least_scratch + (SplitValues::kBytesPerValue + 1) * 64 * slice.witness_words;
}

size_t useful_scratch(const SliceSize &slice, size_t h_terms, const Tuning &tuning) {
  const size_t terms = std::max(h_terms, 64 * slice.witness_words);
  return least_scratch(slice, tuning) + useful_msm_scratch(terms, tuning);
}

// A quarter of the useful scratch costs a few percent of speed.
size_t fair_scratch(const SliceSize &slice, size_t h_terms, const Tuning &tuning) {
  return std::max(least_scratch(slice, tuning), useful_scratch(slice, h_terms, tuning) / 4);
}

size_t h_terms(const Shape &shape, const PerQuery<bool> &resident, const SliceSize &slice) {
  return resident[kH] ? shape.points[kH] : slice.points[kH];
}

// As many bytes as fit. H goes first if it can, since a batch shares the streaming of the others.
PerQuery<bool> choose_resident(const Shape &shape, size_t room) {
  PerQuery<bool> best{};
  const auto merit = [&](const PerQuery<bool> &set) {
    return std::tuple(set[kH], resident_bytes(shape, set),
                      std::count(set.begin(), set.end(), true));
  };
  for (unsigned bits = 0; bits < 1u << kQueries.size(); bits++) {
    PerQuery<bool> set;
    for (const Query query : kQueries) set[query] = bits >> query & 1;
    if (resident_bytes(shape, set) <= room && merit(set) > merit(best)) best = set;
  }
  return best;
}

Plan plan_compact(const Shape &shape, size_t budget, const Tuning &tuning) {
  const size_t vector = vector_bytes(shape), least = least_budget(shape, tuning);
  Plan plan{};
  // Resident bases may not squeeze the workspace until its slices are too small to be efficient.
  plan.resident = choose_resident(shape, budget - std::min(budget, least + vector / 16));
  const size_t bases = resident_bytes(shape, plan.resident);
  const size_t after_h = (budget - bases - vector) / Arena::kAlignment * Arena::kAlignment;

  plan.slices = count_slices(shape, plan.resident, after_h, tuning);
  const SliceSize slice(shape, plan.slices);
  const size_t useful = staging_bytes(slice, plan.resident) +
                        useful_scratch(slice, h_terms(shape, plan.resident, slice), tuning);
  plan.workspace_bytes = vector + std::min(after_h, std::max(useful, least));
  plan.total_bytes = bases + plan.workspace_bytes;
  return plan;
}

}  // namespace

SliceSize::SliceSize(const Shape &shape, size_t slices)
    : witness_words(divide_up(shape.witness_words(), slices)) {
  // Densities vary along the witness. Where one is far above its mean, slices come out shorter.
  for (const Query query : kQueries) {
    const size_t mean = divide_up(shape.points[query], slices);
    points[query] = std::min({shape.points[query], 64 * witness_words, mean + mean / 8 + 64});
  }
  points[kH] = divide_up(shape.points[kH], slices);
}

size_t count_slices(const Shape &shape, const PerQuery<bool> &resident, size_t room,
                    const Tuning &tuning) {
  const auto fits = [&](size_t slices) {
    const SliceSize slice(shape, slices);
    const size_t fair = fair_scratch(slice, h_terms(shape, resident, slice), tuning);
    const size_t share = room / (resident[kH] ? 2 : 3);
    const size_t scratch = std::max(least_scratch(slice, tuning), std::min(fair, share));
    return staging_bytes(slice, resident) + scratch <= room;
  };
  size_t too_few = 0, enough = std::max(shape.domain(), shape.witness_words());
  while (too_few + 1 < enough) {
    const size_t middle = (too_few + enough) / 2;
    (fits(middle) ? enough : too_few) = middle;
  }
  return enough;
}

// Twice the least scratch also holds the staging areas of the smallest slices.
size_t least_budget(const Shape &shape, const Tuning &tuning) {
  return 2 * vector_bytes(shape) +
         std::max(Quotient::least_scratch(shape.log_domain()), 2 * tuning.least_scratch);
}

Plan plan_memory(const Shape &shape, size_t budget, const Tuning &tuning) {
  Plan plan{true, {true, true, true, true, true}, 1, 0, 0};
  const SliceSize whole(shape, 1);
  const size_t bases = resident_bytes(shape, plan.resident);
  const size_t vectors = 3 * vector_bytes(shape) + WitnessBuffers::bytes_for(whole.witness_words);
  if (bases + vectors + fair_scratch(whole, shape.points[kH], tuning) > budget) {
    return plan_compact(shape, budget, tuning);
  }
  plan.workspace_bytes =
      std::min(budget - bases, vectors + useful_scratch(whole, shape.points[kH], tuning));
  plan.total_bytes = bases + plan.workspace_bytes;
  return plan;
}

size_t choose_budget(const Shape &shape, size_t available, size_t limit, const Tuning &tuning) {
  const size_t least = least_budget(shape, tuning);
  if (limit != 0 && limit < least) {
    throw Error(G16_ERROR_MEMORY, "this circuit needs ", least,
                " bytes of device memory, and the VRAM limit is ", limit);
  }
  if (available < least + tuning.reserve_bytes) {
    throw Error(G16_ERROR_MEMORY, "this circuit needs ", least + tuning.reserve_bytes,
                " bytes of device memory, and ", available, " are free");
  }
  const size_t headroom = std::max(available / kHeadroomDivisor, tuning.reserve_bytes);
  const size_t held_back = std::min(limit / kHeadroomDivisor, kMostHeldBack);
  const size_t budget = available - headroom;
  return std::max(limit == 0 ? budget : std::min(budget, limit - held_back), least);
}

}  // namespace g16
