// Memory is spent in one order: two vectors, the least that evaluates a circuit, the whole witness
// and the matrices, and then resident bases. Nothing is given up for what comes later, so more
// memory never means more of the host's, or more bytes on the bus.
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

constexpr Layout kOverlapped{true, true, true}, kOverlappedInTwo{true, false, true};

// Each bit of a pattern doubles its buckets.
constexpr u32 kMostWitnessesAtOnce = 16;

size_t value_bytes(size_t words) { return words * 64 * sizeof(Fr); }
size_t bitmap_pair_bytes(size_t words) { return 2 * Arena::footprint(words * sizeof(u64)); }

class Planner {
 public:
  Planner(const Shape &shape, const JobSizes &job, const PerQuery<size_t> &points,
          const Tuning &tuning)
      : shape_(shape),
        job_(job),
        points_(points),
        tuning_(tuning),
        vector_(Arena::footprint(shape.domain() * sizeof(Fr))),
        whole_(window(shape.aux_words())) {}

  // In the tightest layout, with no base resident.
  size_t least_workspace() const { return workspace_for(tightest()); }

  // Resident bases may not squeeze the workspace until its slices are too small to be efficient.
  // H goes first if it can, since a job's proofs share the streaming of the others.
  PerQuery<bool> choose_resident(size_t budget) const {
    if (job_.has_circuit()) return resident_in_order(budget);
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
    for (const Query query : kQueries) total += sections[query] ? bytes(query) : 0;
    return total;
  }

  // The room is at least `least_workspace`.
  Plan plan(const PerQuery<bool> &resident, size_t room) const {
    Plan plan = lay_out(best_layout(resident == kAllResident, room));
    plan.prepared = job_.prepared;
    plan.points = points_;
    plan.resident = resident;
    plan.slices = plan.witness_first ? 1 : count_slices(resident, room - plan.sums.offset);
    plan.slice = slice_of(plan.slices, resident);

    const size_t piece =
        resident[kH] ? 0 : Arena::footprint(plan.slice.points[kH] * point_bytes(kH));
    const size_t staging = plan.witness_first ? 0 : staging_bytes(plan.slice, resident);
    const size_t useful = std::max(plan.transforms.offset + vector_ + spare() + piece,
                                   plan.sums.offset + staging + useful_scratch(plan.slice));
    plan.workspace_bytes = std::min(room, useful) / Arena::kAlignment * Arena::kAlignment;
    plan.first_piece = {plan.workspace_bytes - piece, piece};
    plan.sums.bytes = plan.first_piece.offset - plan.sums.offset;
    // With a quarter of the twiddles stored, a transform takes a few percent longer.
    const bool is_early = plan.transforms.offset + spare() + vector_ / 4 <= plan.first_piece.offset;
    plan.transforms.bytes = plan.workspace_bytes - plan.transforms.offset - (is_early ? piece : 0);

    plan.device_bytes = bytes_of(resident) + plan.workspace_bytes;
    plan.host_key_bytes = bytes_of(kAllResident) - bytes_of(resident);
    plan.host_matrix_bytes = plan.overlapped ? 0 : job_.matrix_bytes;
    plan.shared_upload_bytes = plan.host_key_bytes - (resident[kH] ? 0 : bytes(kH));
    plan.upload_bytes = plan.host_key_bytes + upload_bytes_without_bases(plan);
    if (plan.shared_upload_bytes > 0 && plan.slice.witnesses > 1) plan_sums_apart(plan);
    return plan;
  }

  // a, b, c and every value.
  size_t assignment_bytes() const { return 3 * vector_ + value_bytes(shape_.witness_words()); }

 private:
  size_t bytes(Query query) const { return points_[query] * point_bytes(query); }

  // Matrices come first: they cross the bus for every proof, and no arithmetic hides them. With a
  // fixed order, what streams for a small witness also streams for a large one, so the load makes
  // no copy in vain.
  PerQuery<bool> resident_in_order(size_t budget) const {
    PerQuery<bool> resident{};
    size_t bases = 0;
    for (const Query query : kQueries) {
      const size_t kept = query == kH ? least_with_inbox() : roomy(kOverlappedInTwo);
      bases += bytes(query);
      // Room for two blocks is the greater where a circuit has only one.
      resident[query] = bases + std::max(kept, least_workspace()) <= budget || points_[query] == 0;
    }
    return resident;
  }

  // With scratch for most twiddles, and for sums in few slices.
  size_t roomy(Layout layout) const { return workspace_for(layout) + vector_; }

  // The sums cannot use an inbox, so the larger it is, the more it must leave them.
  size_t least_with_inbox() const {
    const size_t inbox = lay_out(kOverlappedInTwo).a.offset;
    const size_t left = std::clamp(inbox / 2, vector_ / 16, vector_);
    return workspace_for(kOverlappedInTwo) + Arena::footprint(left);
  }

  size_t window(size_t words) const {
    return job_.has_circuit() ? window_bytes(shape_, words, job_.others) : 0;
  }

  // Windows serve where constraints use nearby variables. Elsewhere they would send the witness
  // many times over.
  Layout tightest() const {
    const bool are_local = job_.all_windows <= 2 * shape_.aux_words();
    return {!are_local || whole_ <= 2 * window(job_.widest_window), false, false};
  }

  Layout best_layout(bool all_resident, size_t room) const {
    if (!job_.has_circuit()) {
      const size_t fair = fair_scratch(slice_of(1, kAllResident));
      return all_resident && lay_out(kOverlapped).sums.offset + fair <= room ? kOverlapped
                                                                             : tightest();
    }
    if (all_resident && roomy(kOverlapped) <= room) return kOverlapped;
    if (least_with_inbox() <= room) return kOverlappedInTwo;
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
      plan.witness = take(plan.witness_first     ? value_bytes(words) + bitmap_pair_bytes(words)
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

  SliceSize slice_of(size_t slices, const PerQuery<bool> &resident) const {
    const size_t words = divide_up(shape_.witness_words(), slices);
    // Densities vary along the witness. Where one is far above its mean, slices come out shorter.
    const auto share_of = [&](size_t all) {
      const size_t mean = divide_up(all, slices);
      return std::min({all, 64 * words, mean + mean / 8 + 64});
    };
    SliceSize slice{words, {}, 1, 64 * words};
    for (const Query query : kWitnessQueries) slice.points[query] = share_of(points_[query]);
    if (job_.has_circuit()) {
      // Witnesses share their ones, so only those with many gain by being summed at once.
      if (job_.others <= shape_.aux() / 4) {
        slice.witnesses = std::clamp(floor_log2(u32(words)), 1u, kMostWitnessesAtOnce);
      }
      slice.values = slice.witnesses * share_of(shape_.inputs + job_.others);
    }
    // H streams for every proof, so it gets larger pieces where the rest streams once for many.
    const size_t pieces = resident[kH] ? 1 : divide_up(slices, slice.witnesses > 1 ? 3 : 1);
    slice.points[kH] = divide_up(points_[kH], pieces);
    return slice;
  }

  // One slice of the witnesses, or one piece of H, arrives while another is summed.
  size_t staging_bytes(const SliceSize &slice, const PerQuery<bool> &resident) const {
    const size_t masks = job_.has_circuit() ? slice.witnesses * slice.witness_words : 0;
    size_t total = 2 * (Arena::footprint(slice.values * sizeof(Fr)) +
                        bitmap_pair_bytes(slice.witness_words) + bitmap_pair_bytes(masks));
    const size_t second_piece = std::min(slice.points[kH], points_[kH] - slice.points[kH]);
    if (!resident[kH]) total += Arena::footprint(second_piece * point_bytes(kH));
    for (const Query query : kQueries) {
      if (resident[query]) continue;
      total += Arena::footprint(slice.points[query] * point_bytes(query)) + Arena::kAlignment;
    }
    return total;
  }

  // A prepared key's scalars are split too, to drop the zeros.
  size_t least_scratch(const SliceSize &slice) const {
    const size_t h_words = job_.prepared ? divide_up(slice.points[kH], 64) : 0;
    return tuning_.least_scratch + SplitValues::scratch_bytes(h_words, 1, 0) +
           SplitValues::scratch_bytes(slice.witness_words, slice.witnesses, slice.values);
  }

  size_t useful_scratch(const SliceSize &slice) const {
    const size_t terms = std::max(slice.points[kH], 64 * slice.witness_words);
    return least_scratch(slice) + useful_msm_scratch(terms, tuning_);
  }

  // A fifth of the useful scratch costs a few percent of speed.
  size_t fair_scratch(const SliceSize &slice) const {
    const size_t least = least_scratch(slice);
    return least + (useful_scratch(slice) - least) / 5;
  }

  // The fewest whose staging areas leave fair scratch.
  size_t count_slices(const PerQuery<bool> &resident, size_t room) const {
    const auto fits = [&](size_t slices) {
      const SliceSize slice = slice_of(slices, resident);
      const size_t least = least_scratch(slice);
      const size_t beyond = std::min(fair_scratch(slice) - least, room / (resident[kH] ? 2 : 3));
      return staging_bytes(slice, resident) + least + beyond <= room;
    };
    size_t too_few = 0, enough = std::max(shape_.domain(), shape_.witness_words());
    while (too_few + 1 < enough) {
      const size_t middle = (too_few + enough) / 2;
      (fits(middle) ? enough : too_few) = middle;
    }
    return enough;
  }

  void plan_sums_apart(Plan &plan) const {
    PerQuery<size_t> points = points_;
    PerQuery<bool> resident = plan.resident;
    points[kH] = 0, resident[kH] = true;
    const Planner without_h(shape_, job_, points, tuning_);
    plan.sums_apart = {plan.a.offset, plan.workspace_bytes - plan.a.offset};
    plan.slice_apart =
        without_h.slice_of(without_h.count_slices(resident, plan.sums_apart.bytes), resident);
  }

  size_t upload_bytes_without_bases(const Plan &plan) const {
    if (!job_.has_circuit()) return assignment_bytes();
    const size_t windows = plan.whole_witness ? 0 : std::max(whole_, window(job_.all_windows));
    const size_t for_sums = whole_, for_rows = plan.whole_witness ? whole_ : windows;
    return for_sums + for_rows + (plan.overlapped ? 0 : job_.matrix_bytes) +
           (plan.keeps_c() || plan.overlapped ? 0 : job_.second_pass_bytes + windows);
  }

  const Shape &shape_;
  const JobSizes job_;
  const PerQuery<size_t> points_;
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

PerQuery<size_t> points_of(const Shape &shape, const JobSizes &job) {
  PerQuery<size_t> points = shape.points;
  if (job.prepared) points[kH] = job.rows, points[kL] = shape.witness_values();
  if (job.without_b_g1) points[kB1] = 0;
  return points;
}

Plan make_plan(const Shape &shape, const JobSizes &job, const Offer &offer, const Tuning &tuning) {
  const PerQuery<size_t> points = points_of(shape, job);
  const Planner given(shape, job, points, tuning), assignments(shape, {}, points, tuning);
  const size_t least = assignments.least_workspace();
  const size_t budget = choose_budget(offer, least, given.least_workspace(), tuning);
  const PerQuery<bool> resident = (offer.bases_first ? assignments : given).choose_resident(budget);
  const size_t room = (budget - given.bytes_of(resident)) / Arena::kAlignment * Arena::kAlignment;
  const bool on_host = room < given.least_workspace();
  if (on_host && job.prepared) {
    // An assignment has nothing to evaluate a second time.
    JobSizes plain = job;
    plain.prepared = false;
    return make_plan(shape, plain, offer, tuning);
  }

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
