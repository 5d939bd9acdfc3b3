#include "prover/job.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "prover/prove.hpp"
#include "support/profiler_range.hpp"
#include "support/randomness.hpp"
#include "support/thread_pool.hpp"
#include "witness/host_assignment.hpp"
#include "witness/rows.hpp"

namespace g16 {
namespace {

// The second uploads while the first runs kernels.
constexpr size_t kWorkersPerDevice = 2;
constexpr std::chrono::milliseconds kAskingPeriod{10};

void set_blinding(Fr &scalar, const g16_scalar *given, size_t index, const char *name) {
  if (!given) return draw_secret(scalar, system_entropy);
  std::memcpy(&scalar.value, given + index, sizeof scalar);
  if (!scalar.is_reduced()) throw Error(G16_ERROR_ASSIGNMENT, name, " is not below the modulus");
}

std::vector<SharedDevice *> choose_devices(const Srs &srs, int gpu, size_t proofs) {
  if (gpu != -1) return {&SharedDevice::at(srs.backend(), gpu)};
  const std::vector<SharedDevice *> &all = SharedDevice::all(srs.backend());
  std::multimap<int, SharedDevice *> ranked;
  for (SharedDevice *shared : all) ranked.emplace(shared->preference(*srs.params()), shared);
  std::vector<SharedDevice *> chosen;
  for (const auto &[preference, shared] : ranked) {
    if (chosen.size() < proofs) chosen.push_back(shared);
  }
  return chosen;
}

// An error is put down to one partition.
template <class Work>
auto with_label(const std::string &label, const Work &work) try {
  return work();
} catch (const Error &error) {
  throw Error(error.code(), label, error.what());
}

void prove_evaluated_on_host(Lease &lease, Partition &partition, const std::vector<Slice> &slices) {
  const std::string &label = partition.witness.label();
  const HostAssignment evaluated =
      with_label(label, [&] { return HostAssignment(*partition.witness.packed()); });
  Partition unpacked{{evaluated.assignment(), lease.shape(), label}, partition.proof};
  prove(lease, {&unpacked}, slices);
}

// One device's part of a job.
class Share {
 public:
  explicit Share(SharedDevice &shared) : shared_(shared), visit_(shared) {}

  void add(Partition &partition) { waiting_.push_back(&partition); }

  // Several workers may do this at once.
  void work(Caller &caller) {
    while (has_waiting()) {
      const Stopwatch waited;
      Lease::take(
          shared_, caller, [&] { return has_waiting(); },
          [&](Lease &lease) { prove_next(lease, waited.seconds()); });
    }
  }

 private:
  bool has_waiting() {
    const std::lock_guard lock(mutex_);
    return !waiting_.empty();
  }

  // The next partition, and those after it that can share its work.
  std::vector<Partition *> take(const Lease &lease, std::vector<Slice> &slices) {
    const Plan &plan = lease.placement().plan;
    const auto cut = [&](const std::vector<Partition *> &some) {
      std::vector<const Witness *> witnesses;
      for (const Partition *partition : some) witnesses.push_back(&partition->witness);
      return cut_into_slices(witnesses, lease.shape(), plan);
    };
    const std::lock_guard lock(mutex_);
    std::vector<Partition *> partitions;
    if (waiting_.empty()) return partitions;
    // Assignments may differ in their densities, and the witnesses of one circuit cannot.
    const bool are_packed = waiting_.front()->witness.packed().has_value();
    slices = cut({waiting_.front()});
    do {
      partitions.push_back(waiting_.front());
      waiting_.pop_front();
    } while (plan.shares_work() && !waiting_.empty() &&
             (are_packed || cut({waiting_.front()}) == slices));
    if (are_packed && partitions.size() > 1) slices = cut(partitions);
    return partitions;
  }

  void prove_next(Lease &lease, double waited_seconds) {
    std::vector<Slice> slices;
    const std::vector<Partition *> partitions = take(lease, slices);
    if (partitions.empty()) return;
    for (Partition *partition : partitions) {
      partition->proof.timings.wait = waited_seconds;
      partition->proof.timings.device = shared_.index();
    }
    try {
      lease.placement().plan.evaluates_on_host
          ? prove_evaluated_on_host(lease, *partitions.front(), slices)
          : prove(lease, partitions, slices);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      for (auto partition = partitions.rbegin();
           partition != partitions.rend() && !(*partition)->proof.is_summed(); ++partition) {
        (*partition)->proof.forget_sums();
        waiting_.push_front(*partition);
      }
      throw;
    }
  }

  SharedDevice &shared_;
  SharedDevice::Visit visit_;
  std::mutex mutex_;
  std::deque<Partition *> waiting_;
};

// On threads of our own, which leaves the caller's current GPU alone.
void run_on(const std::vector<SharedDevice *> &devices,
            std::vector<std::optional<Partition>> &partitions, Caller &caller,
            const g16_start_options &options) {
  std::deque<Share> shares;
  for (SharedDevice *shared : devices) shares.emplace_back(*shared);
  for (size_t index = 0; index < partitions.size(); index++) {
    shares[index % shares.size()].add(*partitions[index]);
  }

  std::exception_ptr cause;
  const auto stop_on_failure = [&](const auto &work) {
    try {
      work();
    } catch (...) {
      if (!caller.stopping.exchange(true)) cause = std::current_exception();
    }
  };
  std::vector<std::future<void>> workers;
  stop_on_failure([&] {
    while (workers.size() < std::min(partitions.size(), kWorkersPerDevice * shares.size())) {
      Share *share = &shares[workers.size() % shares.size()];
      workers.push_back(std::async(std::launch::async,
                                   [&, share] { stop_on_failure([&] { share->work(caller); }); }));
    }
    for (const std::future<void> &worker : workers) {
      while (options.cancelled && worker.wait_for(kAskingPeriod) != std::future_status::ready) {
        if (options.cancelled(options.context)) throw cancellation();
      }
    }
  });
  workers.clear();
  if (cause) std::rethrow_exception(cause);
}

bool draws_blinding(const Job::Request &request) { return !request.r && !request.s; }

JobSizes sizes_of(const Job::Request &request, const Parameters &params) {
  if (!request.circuit) return {};
  size_t others = 0;
  for (size_t index = 0; index < request.count; index++) {
    others = greater(others, request.witnesses[index].other_count);
  }
  return job_sizes(*request.circuit, others, params.prepared().has_value(),
                   draws_blinding(request));
}

}  // namespace

Job::Job(std::shared_ptr<Srs> srs, const Request &request)
    : srs_(std::move(srs)), proofs_(request.count) {
  std::vector<std::optional<Partition>> partitions(request.count);
  const Shape &shape = srs_->params()->shape();
  if (request.circuit) require_fit(*request.circuit, *srs_->params());
  parallel_for(request.count, [&](size_t index) {
    const std::string kind = request.circuit ? "witness " : "assignment ";
    const std::string label = request.count > 1 ? kind + std::to_string(index) + ": " : "";
    PendingProof &proof = proofs_[index];
    with_label(label, [&] {
      proof.is_blinded_afterwards = draws_blinding(request);
      set_blinding(proof.r, request.r, index, "r");
      set_blinding(proof.s, request.s, index, "s");
      partitions[index].emplace(Partition{
          request.circuit
              ? Witness(PackedWitness(request.witnesses[index], *request.circuit), shape, label)
              : Witness(request.assignments[index], shape, label),
          proof});
    });
  });
  Caller caller(srs_->params(), sizes_of(request, *srs_->params()), request.mutex,
                request.options.urgent);
  run_on(choose_devices(*srs_, request.options.gpu, request.count), partitions, caller,
         request.options);
}

void Job::finish(g16_proof *proofs, g16_timings *timings) try {
  std::vector<g16_proof> made(proofs_.size());
  parallel_for(proofs_.size(), [&](size_t index) {
    const ProfilerRange range("finish");
    const Stopwatch stopwatch;
    made[index] = g16::finish(proofs_[index], srs_->params()->file());
    proofs_[index].timings.finish = stopwatch.seconds();
  });
  std::memcpy(proofs, made.data(), made.size() * sizeof made[0]);
  for (size_t index = 0; timings && index < proofs_.size(); index++) {
    timings[index] = proofs_[index].timings;
  }
} catch (const Error &error) {
  // A base that was damaged on a device would spoil every later proof there too.
  if (error.code() == G16_ERROR_DEVICE) srs_->params()->distrust_devices();
  throw;
}

}  // namespace g16
