// Memory is spent in one order: two vectors, the least that evaluates a circuit, resident bases,
// and only then the comforts of `Layout`. Nothing is given up for what comes later, so more memory
// never means more of the host's, or more bytes on the bus.
#include "plan/plan.hpp"

#include <algorithm>

#include "algorithms/msm_plan.hpp"
#include "algorithms/quotient.hpp"
#include "algorithms/split_values.hpp"

namespace g16 {
namespace {

constexpr size_t kHeadroomDivisor = 16;
constexpr size_t kMostHeldBack = 512 << 20;
constexpr PerQuery<bool> kAllResident{true, true, true, true, true};

struct Layout {
  bool whole_witness, keeps_c, overlapped;
};

constexpr Layout kOverlapped{true, true, true};

size_t value_bytes(size_t words) { return words * 64 * sizeof(Fr); }
size_t density_bytes(size_t words) { return 2 * Arena::footprint(words * sizeof(u64)); }

class Planner {
 public:
  Planner(const Shape &shape, const JobSizes &job, const Tuning &tuning)
      : shape_(shape),
        job_(job),
        tuning_(tuning),
        vector_(Arena::footprint(shape.domain() * sizeof(Fr))),
        whole_(window(shape.aux_words())) {}

  // In the tightest layout, with no base resident.
  size_t least_workspace() const { return workspace_for(tightest()); }

  // Resident bases may not squeeze the workspace until its slices are too small to be efficient.
  // H goes first if it can, since a job's proofs share the streaming of the others.
  PerQuery<bool> choose_resident(size_t budget) const {
    const size_t kept = std::max(least_workspace(), 2 * vector_ + spare() + vector_ / 16);
    const auto merit = [&](const PerQuery<bool> &set) {
      return std::tuple(set[kH], bytes_of(set), std::count(set.begin(), set.end(), true));
    };
    PerQuery<bool> best{};
    for (unsigned bits = 0; bits < 1u << kQueries.size(); bits++) {
      PerQuery<bool> set;
      for (const Query query : kQueries) set[query] = bits >> query & 1;
      if (bytes_of(set) <= budget - std::min(budget, kept) && merit(set) > merit(best)) best = set;
    }
    return best;
  }

  size_t bytes_of(const PerQuery<bool> &sections) const {
    size_t total = 0;
    for (const Query query : kQueries) total += sections[query] ? shape_.bytes(query) : 0;
    return total;
  }

  // The room is at least `least_workspace`.
  Plan plan(const PerQuery<bool> &resident, size_t room) const {
    Plan plan = lay_out(resident == kAllResident ? best_layout(room) : tightest());
    plan.resident = resident;
    plan.slices = plan.witness_first ? 1 : count_slices(resident, room - plan.sums.offset);
    plan.slice = slice_of(plan.slices);

    const size_t staging = plan.witness_first ? 0 : staging_bytes(plan.slice, resident);
    const size_t useful =
        std::max(plan.transforms.offset + vector_ + spare(),
                 plan.sums.offset + staging + useful_scratch(plan.slice, resident));
    plan.workspace_bytes = std::min(room, useful);
    plan.transforms.bytes = plan.workspace_bytes - plan.transforms.offset;
    plan.sums.bytes = plan.workspace_bytes - plan.sums.offset;

    plan.device_bytes = bytes_of(resident) + plan.workspace_bytes;
    plan.host_key_bytes = bytes_of(kAllResident) - bytes_of(resident);
    plan.shared_upload_bytes = plan.host_key_bytes - (resident[kH] ? 0 : shape_.bytes(kH));
    plan.upload_bytes = plan.host_key_bytes + upload_bytes_without_bases(plan);
    return plan;
  }

  // a, b, c and every value.
  size_t assignment_bytes() const { return 3 * vector_ + value_bytes(shape_.witness_words()); }

 private:
  size_t window(size_t words) const {
    return job_.has_circuit() ? window_bytes(shape_, words, job_.others) : 0;
  }

  // Windows serve where constraints use nearby variables. Elsewhere they would send the witness
  // many times over.
  Layout tightest() const {
    const bool are_local = job_.all_windows <= 2 * shape_.aux_words();
    return {!are_local || whole_ <= 2 * window(job_.widest_window), false, false};
  }

  Layout best_layout(size_t room) const {
    if (!job_.has_circuit()) {
      const size_t fair = fair_scratch(slice_of(1), kAllResident);
      return lay_out(kOverlapped).sums.offset + fair <= room ? kOverlapped : tightest();
    }
    // Resident matrices may not squeeze out the scratch of the sums.
    if (workspace_for(kOverlapped) + vector_ <= room) return kOverlapped;
    for (const Layout layout : {Layout{true, true, false}, Layout{true, false, false}}) {
      if (workspace_for(layout) <= room) return layout;
    }
    return tightest();
  }

  Plan lay_out(Layout layout) const {
    Plan plan{};
    plan.whole_witness = layout.whole_witness;
    plan.overlapped = layout.overlapped;
    plan.witness_first = layout.overlapped && !job_.has_circuit();
    const size_t words = shape_.witness_words();
    size_t end = 0;
    const auto take = [&](size_t bytes) { return Span{(end += bytes) - bytes, bytes}; };
    const auto take_inputs = [&] {
      plan.matrices = take(layout.overlapped ? job_.matrix_bytes : 2 * job_.block_bytes);
      plan.witness = take(plan.witness_first     ? value_bytes(words) + density_bytes(words)
                          : layout.whole_witness ? whole_
                                                 : 2 * window(job_.widest_window));
    };
    if (layout.overlapped) take_inputs();
    plan.a = take(vector_);
    plan.b = take(vector_);
    plan.c = layout.keeps_c ? take(vector_) : plan.b;
    if (!layout.overlapped) take_inputs();
    plan.evaluation = take(job_.evaluation_bytes);
    plan.transforms.offset = end;
    // a and b of an assignment are in the inbox.
    plan.h = plan.witness_first ? plan.c : plan.a;
    plan.sums.offset = plan.h.offset + vector_;
    return plan;
  }

  // Twice the least scratch also holds the staging areas of the smallest slices.
  size_t spare() const {
    return std::max(Quotient::least_scratch(shape_.log_domain()), 2 * tuning_.least_scratch);
  }

  size_t workspace_for(Layout layout) const {
    return lay_out(layout).transforms.offset + spare() + 2 * window(1);
  }

  SliceSize slice_of(size_t slices) const {
    SliceSize slice{divide_up(shape_.witness_words(), slices), {}, 0};
    // Densities vary along the witness. Where one is far above its mean, slices come out shorter.
    for (const Query query : kQueries) {
      const size_t all = shape_.points[query], mean = divide_up(all, slices);
      slice.points[query] = std::min({all, 64 * slice.witness_words, mean + mean / 8 + 64});
    }
    slice.points[kH] = divide_up(shape_.points[kH], slices);
    slice.packed_bytes = window(slice.witness_words);
    return slice;
  }

  // One slice of the witness arrives while another is summed. Packed ones take turns to expand.
  size_t staging_bytes(const SliceSize &slice, const PerQuery<bool> &resident) const {
    size_t total = (job_.has_circuit() ? 1 : 2) * value_bytes(slice.witness_words) +
                   2 * (density_bytes(slice.witness_words) + slice.packed_bytes);
    for (const Query query : kQueries) {
      total += resident[query] ? 0 : Arena::footprint(slice.points[query] * point_bytes(query));
    }
    return total;
  }

  size_t least_scratch(const SliceSize &slice) const {
    return tuning_.least_scratch + (SplitValues::kBytesPerValue + 1) * 64 * slice.witness_words;
  }

  size_t useful_scratch(const SliceSize &slice, const PerQuery<bool> &resident) const {
    const size_t h_terms = resident[kH] ? shape_.points[kH] : slice.points[kH];
    return least_scratch(slice) +
           useful_msm_scratch(std::max(h_terms, 64 * slice.witness_words), tuning_);
  }

  // A quarter of the useful scratch costs a few percent of speed.
  size_t fair_scratch(const SliceSize &slice, const PerQuery<bool> &resident) const {
    return std::max(least_scratch(slice), useful_scratch(slice, resident) / 4);
  }

  // The fewest whose staging areas leave fair scratch.
  size_t count_slices(const PerQuery<bool> &resident, size_t room) const {
    const auto fits = [&](size_t slices) {
      const SliceSize slice = slice_of(slices);
      const size_t fair = std::min(fair_scratch(slice, resident), room / (resident[kH] ? 2 : 3));
      return staging_bytes(slice, resident) + std::max(least_scratch(slice), fair) <= room;
    };
    size_t too_few = 0, enough = std::max(shape_.domain(), shape_.witness_words());
    while (too_few + 1 < enough) {
      const size_t middle = (too_few + enough) / 2;
      (fits(middle) ? enough : too_few) = middle;
    }
    return enough;
  }

  size_t upload_bytes_without_bases(const Plan &plan) const {
    if (!job_.has_circuit()) return assignment_bytes();
    const size_t windows = plan.whole_witness ? 0 : std::max(whole_, window(job_.all_windows));
    const size_t for_sums = whole_, for_rows = plan.whole_witness ? whole_ : windows;
    return for_sums + for_rows + (plan.overlapped ? 0 : job_.matrix_bytes) +
           (plan.keeps_c() ? 0 : job_.matrix_c_bytes + windows);
  }

  const Shape &shape_;
  const JobSizes job_;
  const Tuning &tuning_;
  const size_t vector_, whole_;
};

// `wanted` is taken out of the headroom if need be, and `least` must be had.
size_t choose_budget(const Offer &offer, size_t least, size_t wanted, const Tuning &tuning) {
  const size_t limit = offer.limit_bytes != 0 ? offer.limit_bytes : ~size_t(0);
  if (limit < least) {
    throw Error(G16_ERROR_MEMORY, "this circuit needs ", least,
                " bytes of device memory, and the VRAM limit is ", limit);
  }
  if (offer.free_bytes < least + tuning.reserve_bytes) {
    throw Error(G16_ERROR_MEMORY, "this circuit needs ", least + tuning.reserve_bytes,
                " bytes of device memory, and ", offer.free_bytes, " are free");
  }
  const size_t most = std::min({offer.free_bytes - tuning.reserve_bytes, limit, offer.ceiling});
  const size_t polite = std::min({most, offer.free_bytes - offer.free_bytes / kHeadroomDivisor,
                                  limit - std::min(limit / kHeadroomDivisor, kMostHeldBack)});
  return std::max(polite, wanted <= most ? wanted : least);
}

}  // namespace

size_t window_bytes(const Shape &shape, size_t words, size_t others) {
  return Arena::footprint(shape.inputs * sizeof(Fr)) +
         Arena::footprint(std::min(others, 64 * words) * sizeof(Fr)) +
         2 * Arena::footprint(words * sizeof(u64)) + Arena::footprint(words * sizeof(u32));
}

Plan make_plan(const Shape &shape, const JobSizes &job, const Offer &offer, const Tuning &tuning) {
  const Planner given(shape, job, tuning), assignments(shape, {}, tuning);
  const size_t least = assignments.least_workspace();
  const size_t budget = choose_budget(offer, least, given.least_workspace(), tuning);
  const PerQuery<bool> resident = (offer.bases_first ? assignments : given).choose_resident(budget);
  const size_t room = (budget - given.bytes_of(resident)) / Arena::kAlignment * Arena::kAlignment;
  const bool on_host = room < given.least_workspace();

  Plan plan = (on_host ? assignments : given).plan(resident, room);
  plan.least_budget = least;
  plan.budget = budget;
  plan.evaluates_on_host = on_host;
  if (on_host) {
    plan.host_work_bytes = given.assignment_bytes() + job.evaluation_bytes;
    plan.shared_upload_bytes = 0;  // the host holds one proof's vectors at a time
  }
  return plan;
}

}  // namespace g16
