#include "prover/batch.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "circuit/host_assignment.hpp"
#include "prover/device_work.hpp"
#include "support/profiler_range.hpp"
#include "support/randomness.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace {

// The second uploads while the first runs kernels.
constexpr size_t kWorkersPerStation = 2;
constexpr std::chrono::milliseconds kAskingPeriod{10};

void set_blinding(Fr &scalar, const g16_scalar *given, size_t index, const char *name) {
  if (!given) return draw_secret(scalar, system_entropy);
  std::memcpy(&scalar.value, given + index, sizeof scalar);
  if (!scalar.is_reduced()) throw Error(G16_ERROR_ASSIGNMENT, name, " is not below the modulus");
}

std::vector<Station *> choose_stations(const Srs &srs, int gpu, size_t proofs) {
  if (gpu != -1) return {&Station::at(srs.backend(), gpu)};
  const std::vector<Station *> &all = Station::all(srs.backend());
  std::multimap<int, Station *> ranked;
  for (Station *station : all) ranked.emplace(station->preference(*srs.params()), station);
  std::vector<Station *> chosen;
  for (const auto &[preference, station] : ranked) {
    if (chosen.size() < proofs) chosen.push_back(station);
  }
  return chosen;
}

// An error is put down to one task.
void as_part_of_batch(const std::string &label, const std::function<void()> &work) {
  try {
    work();
  } catch (const Error &error) {
    throw Error(error.code(), label, error.what());
  }
}

void prove_assignments(Turn &turn, const std::vector<ProofTask *> &tasks,
                       const std::vector<Slice> &slices) {
  *turn.stage().matrices = {};
  turn.stage().plan.overlapped ? prove_overlapped(turn, *tasks.front())
                               : prove_compact(turn, tasks, slices);
}

void prove_together(Turn &turn, const std::vector<ProofTask *> &tasks,
                    const std::vector<Slice> &slices) {
  ProofTask &first = *tasks.front();
  if (!first.packed) return prove_assignments(turn, tasks, slices);
  as_part_of_batch(first.label, [&] {
    if (prove_packed(turn, first)) return;
    const HostAssignment evaluated(*first.circuit, *first.packed);
    ProofTask unpacked{{evaluated.assignment(), turn.shape()}, first.proof, ""};
    prove_assignments(turn, {&unpacked}, slices);
  });
}

// One station's part of a batch.
class Share {
 public:
  explicit Share(Station &station) : station_(station), visit_(station) {}

  void add(ProofTask &task) { waiting_.push_back(&task); }

  // Several workers may do this at once.
  void prove(Caller &caller) {
    while (has_waiting()) {
      const Stopwatch waited;
      Turn::take(
          station_, caller, [&] { return has_waiting(); },
          [&](Turn &turn) { prove_next(turn, waited.seconds()); });
    }
  }

 private:
  bool has_waiting() {
    const std::lock_guard lock(mutex_);
    return !waiting_.empty();
  }

  // The next task, and those after it that can share its streaming.
  std::vector<ProofTask *> take(const MemoryPlan &plan, std::vector<Slice> &slices) {
    const std::lock_guard lock(mutex_);
    std::vector<ProofTask *> tasks;
    if (waiting_.empty()) return tasks;
    slices = waiting_.front()->witness.slices(plan.slices);
    do {
      tasks.push_back(waiting_.front());
      waiting_.pop_front();
    } while (plan.streams_witness_bases() && !tasks.front()->packed && !waiting_.empty() &&
             waiting_.front()->witness.slices(plan.slices) == slices);
    return tasks;
  }

  void prove_next(Turn &turn, double waited_seconds) {
    std::vector<Slice> slices;
    const std::vector<ProofTask *> tasks = take(turn.stage().plan, slices);
    if (tasks.empty()) return;
    for (ProofTask *task : tasks) {
      task->proof.timings.wait = waited_seconds;
      task->proof.timings.device = station_.index();
    }
    try {
      prove_together(turn, tasks, slices);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      for (auto task = tasks.rbegin(); task != tasks.rend() && !(*task)->summed; ++task) {
        (*task)->proof.forget_sums();
        waiting_.push_front(*task);
      }
      throw;
    }
  }

  Station &station_;
  Station::Visit visit_;
  std::mutex mutex_;
  std::deque<ProofTask *> waiting_;
};

// On threads of our own, which leaves the caller's current GPU alone.
void run_on(const std::vector<Station *> &stations, std::vector<std::optional<ProofTask>> &tasks,
            Caller &caller, const g16_start_options &options) {
  std::deque<Share> shares;
  for (Station *station : stations) shares.emplace_back(*station);
  for (size_t index = 0; index < tasks.size(); index++) {
    shares[index % shares.size()].add(*tasks[index]);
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
    while (workers.size() < std::min(tasks.size(), kWorkersPerStation * shares.size())) {
      Share *share = &shares[workers.size() % shares.size()];
      workers.push_back(std::async(std::launch::async,
                                   [&, share] { stop_on_failure([&] { share->prove(caller); }); }));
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

}  // namespace

Batch::Batch(std::shared_ptr<Srs> srs, const Request &request)
    : srs_(std::move(srs)), proofs_(request.count) {
  std::vector<std::optional<ProofTask>> tasks(request.count);
  const Shape &shape = srs_->params()->shape();
  if (request.circuit) request.circuit->require_fit(shape);
  parallel_for(request.count, [&](size_t index) {
    const std::string kind = request.circuit ? "witness " : "assignment ";
    const std::string label = request.count > 1 ? kind + std::to_string(index) + ": " : "";
    PendingProof &proof = proofs_[index];
    as_part_of_batch(label, [&] {
      set_blinding(proof.r, request.r, index, "r");
      set_blinding(proof.s, request.s, index, "s");
      if (const Constraints *circuit = request.circuit) {
        tasks[index].emplace(ProofTask{{*circuit, shape},
                                       proof,
                                       label,
                                       circuit,
                                       PackedWitness(request.witnesses[index], *circuit)});
      } else {
        tasks[index].emplace(ProofTask{{request.assignments[index], shape}, proof, label});
      }
    });
  });
  Caller caller(srs_->params(), request.mutex, request.options.urgent);
  run_on(choose_stations(*srs_, request.options.gpu, request.count), tasks, caller,
         request.options);
}

void Batch::finish(g16_proof *proofs, g16_timings *timings) try {
  std::vector<g16_proof> made(proofs_.size());
  parallel_for(proofs_.size(), [&](size_t index) {
    const ProfilerRange range("finish");
    const Stopwatch stopwatch;
    made[index] = proofs_[index].finish(srs_->params()->file());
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
