// Entry points below the C ABI, for tests and benchmarks. tests/support/probe.py calls them.
#include "algorithms/additions.hpp"
#include "algorithms/msm.hpp"
#include "algorithms/msm_plan.hpp"
#include "algorithms/ntt.hpp"
#include "api/guard.hpp"
#include "retuned_device.hpp"
#include "sharing/shared_device.hpp"

using namespace g16;

// Where to run, and what to overrule. A zero keeps the device's own choice.
struct Setup {
  int backend, gpu;
  size_t scratch_bytes;
  u32 windows, tile_entries, ntt_tile_bits, most_batch;
  int affine;      // 1 for batched affine additions at any size, -1 for none
  double seconds;  // out: the device's time
};

namespace {

class Bench {
 public:
  Bench(Setup &setup, size_t terms)
      : setup_(setup),
        shared_(*SharedDevice::all(setup.backend).at(setup.gpu)),
        queue_(shared_),
        device(shared_.device(), tuning()),
        scratch_bytes_(setup.scratch_bytes ? setup.scratch_bytes
                                           : useful_msm_scratch(terms, device.tuning())),
        scratch(room(scratch_bytes_), scratch_bytes_) {}

  template <class T>
  T *copy_of(const void *values, size_t count) {
    u8 *copy = room(count * sizeof(T));
    device.upload(copy, values, count * sizeof(T));
    return reinterpret_cast<T *>(copy);
  }

  void time(const std::function<void()> &work) {
    setup_.seconds = device.seconds_for(work);
    shared_.device().report_profile();
  }

 private:
  Tuning tuning() const {
    Tuning tuning = shared_.device().tuning();
    if (setup_.tile_entries) tuning.tile_entries = setup_.tile_entries;
    if (setup_.ntt_tile_bits) tuning.ntt_tile_bits = setup_.ntt_tile_bits;
    if (setup_.affine < 0) tuning.most_batch = 0;
    if (setup_.affine > 0) {
      tuning.affine_threads[0] = tuning.affine_threads[1] = 2;
      tuning.least_batch = 1;
      tuning.most_batch = 7;
    }
    if (setup_.most_batch) tuning.most_batch = setup_.most_batch;
    return tuning;
  }

  u8 *room(size_t bytes) { return blocks_.emplace_back(device.allocate(bytes + 1)).get(); }

  Setup &setup_;
  SharedDevice &shared_;
  std::vector<Block> blocks_;
  SharedDevice::QueueLock queue_;

 public:
  RetunedDevice device;
  const size_t scratch_bytes_;
  Arena scratch;
};

template <class F>
void run_msm(Setup &setup, const void *bases, const g16_scalar *scalars, size_t count, void *out) {
  Bench bench(setup, count);
  const Affine<F> *device_bases = bench.copy_of<Affine<F>>(bases, count);
  BitSums<F> sums;
  if (scalars) {
    std::vector<SignedScalar> forms(count);
    for (size_t index = 0; index < count; index++) {
      std::memcpy(&forms[index].bits, scalars + index, sizeof(g16_scalar));
      forms[index] = SignedScalar::from_plain(forms[index].bits);
    }
    const Terms terms{bench.copy_of<SignedScalar>(forms.data(), count), nullptr, nullptr,
                      u32(count)};
    bench.time(
        [&] { msm(bench.device, device_bases, terms, bench.scratch, {&sums}, setup.windows); });
  } else {
    std::vector<u32> all(count);
    for (u32 index = 0; index < count; index++) all[index] = index;
    u32 *indices = bench.copy_of<u32>(all.data(), count);
    bench.time([&] {
      sum_ones(bench.device, device_bases, {indices, nullptr, u32(count)}, bench.scratch, {&sums});
    });
  }
  const Affine<F> total = sums.total().affine();
  std::memcpy(out, &total, sizeof total);
}

}  // namespace

extern "C" {

// An interpolation takes the values past `rows` as zeros.
g16_error probe_ntt(Setup *setup, void *values, u32 log_size, bool coset, bool to_coefficients,
                    u32 rows) {
  return guarded([&] {
    const size_t size = size_t(1) << log_size;
    Bench bench(*setup, size);
    Fr *vector = bench.copy_of<Fr>(values, size);
    const Ntt ntt(bench.device, log_size, bench.scratch);
    const Ntt::Points points = coset ? Ntt::Points::kCoset : Ntt::Points::kDomain;
    bench.time([&] {
      to_coefficients ? ntt.interpolate(vector, points, {rows}) : ntt.evaluate(vector, points);
    });
    bench.device.download(values, vector, size * sizeof(Fr));
  });
}

// Scalars are plain integers. Without any, this is the sum of the bases.
g16_error probe_msm(Setup *setup, size_t point_bytes, const void *bases, const g16_scalar *scalars,
                    size_t count, void *out) {
  return guarded([&] {
    (point_bytes == sizeof(Affine<Fp>) ? run_msm<Fp> : run_msm<Fp2>)(*setup, bases, scalars, count,
                                                                     out);
  });
}

// The number of windows that the plan gives an MSM with this much scratch. Nothing is allocated.
g16_error probe_windows(Setup *setup, size_t point_bytes, u32 terms, size_t scratch_bytes,
                        u32 *windows) {
  return guarded([&] {
    const Bench bench(*setup, 0);
    const Terms unread{nullptr, nullptr, nullptr, terms};
    *windows = plan_msm(unread, 2 * point_bytes, scratch_bytes, bench.device.tuning())
                   .front()
                   .windows.count;
  });
}

// Which additions a device of this tuning chooses: one of G16_ADDITIONS.
g16_error probe_additions(Setup *setup, size_t domain, int *chosen) {
  return guarded([&] {
    Bench bench(*setup, domain);
    bench.time([&] { choose_additions(bench.device, domain, bench.scratch); });
    *chosen = bench.device.additions();
  });
}

// `copy` gets what arrived, unless it is null.
g16_error probe_upload(Setup *setup, const void *source, size_t bytes, void *copy) {
  return guarded([&] {
    Bench bench(*setup, 0);
    const Block target = bench.device.allocate(bytes);
    const Stopwatch stopwatch;
    bench.device.upload(target.get(), source, bytes);
    setup->seconds = stopwatch.seconds();
    if (copy) bench.device.download(copy, target.get(), bytes);
  });
}

// Sizes are the inputs, then each query's points. Out are a bit for each resident query, and then
// the other fields of Plan in support/probe.py.
g16_error probe_plan(Setup *setup, const size_t *sizes, const JobSizes *job, size_t free_bytes,
                     size_t limit, size_t *out) {
  return guarded([&] {
    const Tuning tuning = SharedDevice::all(setup->backend).at(setup->gpu)->device().tuning();
    const Shape shape{sizes[0], {sizes[1], sizes[2], sizes[3], sizes[4], sizes[5]}};
    const Plan plan = make_plan(shape, *job, {free_bytes, limit}, tuning);
    size_t resident = 0;
    for (const Query query : kQueries) resident |= size_t(plan.resident[query]) << query;
    for (const size_t figure :
         {resident, size_t(plan.evaluates_on_host), size_t(plan.whole_witness),
          size_t(plan.keeps_c()), size_t(plan.overlapped), plan.slices, plan.budget,
          plan.least_budget, plan.workspace_bytes, plan.device_bytes,
          plan.host_key_bytes + plan.host_matrix_bytes + plan.host_work_bytes, plan.upload_bytes,
          plan.slice.witnesses, plan.slice.points[kH], size_t(plan.sends_h_early()),
          plan.slice.witness_words, plan.slice_apart.witness_words}) {
      *out++ = figure;
    }
  });
}

}  // extern "C"
