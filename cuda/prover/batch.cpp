#include "prover/batch.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "prover/device_work.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace {

// The second uploads while the first runs kernels.
constexpr size_t kWorkersPerStation = 2;

Fr blinding_scalar(const g16_scalar *given, const char *name) {
  Fr scalar;
  std::memcpy(&scalar.value, given, sizeof scalar);
  if (!scalar.is_reduced()) throw Error(G16_ERROR_ASSIGNMENT, name, " is not below the modulus");
  return scalar;
}

std::vector<Station *> choose_stations(const Srs &srs, int gpu, size_t proofs) {
  const std::vector<Station *> &all = Station::all(srs.backend());
  if (gpu != -1) {
    require_device(srs.backend(), gpu);
    return {all[gpu]};
  }
  std::multimap<int, Station *> ranked;
  for (Station *station : all) ranked.emplace(station->preference(*srs.params()), station);
  std::vector<Station *> chosen;
  for (const auto &[preference, station] : ranked) {
    if (chosen.size() < proofs) chosen.push_back(station);
  }
  return chosen;
}

// One station's part of a batch. Its inbox guards `waiting`.
struct Share {
  explicit Share(Station &chosen) : station(chosen), visit(chosen) {}

  Station &station;
  Station::Visit visit;
  std::deque<ProofTask *> waiting;
};

// Takes the next task, or the next few that can share their streaming. False if there was none.
bool prove_next(Share &share, const std::shared_ptr<Parameters> &params, SharedTurn &callers_mutex,
                const std::atomic<bool> &failed) {
  const Stopwatch waited;
  std::unique_lock inbox(share.station.inbox());
  if (share.waiting.empty() || failed) return false;
  Turn turn{share.station, params->shape(), share.station.stage_for(params), std::move(inbox),
            callers_mutex};
  const MemoryPlan plan = turn.stage.plan;
  std::vector<ProofTask *> tasks;
  const auto take = [&] {
    tasks.push_back(share.waiting.front());
    share.waiting.pop_front();
    tasks.back()->proof.timings.wait = waited.seconds();
    tasks.back()->proof.timings.device = share.station.index();
  };
  take();
  if (plan.overlapped) {
    prove_overlapped(std::move(turn), *tasks.front());
    return true;
  }
  const std::vector<Slice> slices = tasks.front()->witness.slices(plan.slices);
  while (plan.streams_witness_bases() && !share.waiting.empty() &&
         share.waiting.front()->witness.slices(plan.slices) == slices) {
    take();
  }
  prove_compact(std::move(turn), tasks, slices);
  return true;
}

// On threads of our own, which leaves the caller's current GPU alone.
void run_on(const std::vector<Station *> &stations, std::vector<std::optional<ProofTask>> &tasks,
            const std::shared_ptr<Parameters> &params, Turnstile *mutex) {
  std::deque<Share> shares;
  for (Station *station : stations) shares.emplace_back(*station);
  for (size_t index = 0; index < tasks.size(); index++) {
    shares[index % shares.size()].waiting.push_back(&*tasks[index]);
  }

  SharedTurn callers_mutex(mutex);
  std::atomic<bool> failed{false};
  const auto work = [&](Share *share) {
    try {
      while (prove_next(*share, params, callers_mutex, failed)) {
      }
    } catch (...) {
      failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> workers;
  for (size_t index = 0; index < std::min(tasks.size(), kWorkersPerStation * shares.size());
       index++) {
    workers.push_back(std::async(std::launch::async, work, &shares[index % shares.size()]));
  }
  for (std::future<void> &worker : workers) worker.get();
}

}  // namespace

Batch::Batch(std::shared_ptr<Srs> srs, const Request &request)
    : srs_(std::move(srs)), proofs_(request.count) {
  std::vector<std::optional<ProofTask>> tasks(request.count);
  parallel_for(request.count, [&](size_t index) {
    const std::string label = request.count > 1 ? "assignment " + std::to_string(index) + ": " : "";
    try {
      proofs_[index].r = blinding_scalar(request.r + index, "r");
      proofs_[index].s = blinding_scalar(request.s + index, "s");
      tasks[index].emplace(
          ProofTask{{request.assignments[index], srs_->params()->shape()}, proofs_[index], label});
    } catch (const Error &error) {
      throw Error(error.code(), label, error.what());
    }
  });
  run_on(choose_stations(*srs_, request.gpu, request.count), tasks, srs_->params(), request.mutex);
}

void Batch::finish(g16_proof *proofs, g16_timings *timings) {
  std::vector<g16_proof> made(proofs_.size());
  parallel_for(proofs_.size(), [&](size_t index) {
    const Stopwatch stopwatch;
    made[index] = proofs_[index].finish(srs_->params()->file().key());
    proofs_[index].timings.finish = stopwatch.seconds();
  });
  std::memcpy(proofs, made.data(), made.size() * sizeof made[0]);
  for (size_t index = 0; timings && index < proofs_.size(); index++) {
    timings[index] = proofs_[index].timings;
  }
}

}  // namespace g16
