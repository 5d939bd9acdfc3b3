#include "prover/station.hpp"

#include <cmath>
#include <thread>

#include "support/process.hpp"

namespace g16 {

const Backend &backend_of(int kind) {
  if (kind == G16_BACKEND_CUDA) return gpu_backend();
  if (kind == G16_BACKEND_CPU) return cpu_backend();
  throw Error(G16_ERROR_ARGUMENT, "there is no back end number ", kind);
}

void require_device(int kind, int index) {
  const int count = backend_of(kind).device_count();
  if (index >= 0 && index < count) return;
  throw Error(G16_ERROR_NO_DEVICE, "there is no GPU ", index, ": ",
              kind == G16_BACKEND_CPU ? "the CPU back end has " : "this process sees ", count,
              count == 1 ? " device" : " devices", ", counted from 0");
}

const std::vector<Station *> &Station::all(int kind) {
  static std::mutex mutex;
  static auto &by_kind = *new std::map<int, std::vector<Station *>>;
  const Backend &backend = backend_of(kind);
  const size_t count = backend.device_count();
  const std::lock_guard lock(mutex);
  std::vector<Station *> &stations = by_kind[kind];
  if (stations.empty()) watch_exit_and_fork();
  stations.reserve(count);
  while (stations.size() < count) {
    const int index = int(stations.size());
    stations.push_back(new Station(backend.open(index), index));
  }
  return stations;
}

Station::Station(std::unique_ptr<Device> device, int index)
    : device_(std::move(device)), index_(index), residency_(*device_) {
  std::thread([this] { give_back_when_idle(); }).detach();
}

Station::Visit::Visit(Station &station) : station_(station) {
  const std::lock_guard lock(station_.mutex_);
  station_.visitors_++;
}

Station::Visit::~Visit() {
  const std::lock_guard lock(station_.mutex_);
  station_.idle_ = {};
  if (--station_.visitors_ == 0) station_.changed_.notify_one();
}

Station::QueueTurn::~QueueTurn() {
  if (std::uncaught_exceptions() == 0) return;
  try {
    station_.device_->wait();
  } catch (const std::exception &) {
    // The first error is the one to report.
  }
}

Stage Station::stage_for(const std::shared_ptr<Parameters> &params) {
  if (const Stage *stage = residency_.stage_for(*params)) return *stage;
  params->throw_if_abandoned();
  const QueueTurn turn(*this);
  last_params_ = params->id();
  const Stage &stage = residency_.set_up(params);
  device_->report_profile();
  return stage;
}

int Station::preference(const Parameters &params) {
  // A station that has the bases wins unless it has a proof running and another waiting.
  constexpr int kCostOfVisitor = 2, kCostOfLoading = 3;
  const std::lock_guard lock(mutex_);
  return kCostOfVisitor * visitors_ + (last_params_ == params.id() ? 0 : kCostOfLoading);
}

void Station::tidy() {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
}

// Holding the mutex keeps new visitors out while memory is freed.
void Station::give_back_when_idle() {
  std::unique_lock lock(mutex_);
  for (;;) {
    double wake_at = INFINITY;
    if (visitors_ == 0) {
      const BackgroundWork work;
      if (BackgroundWork::exiting()) return;
      wake_at = residency_.release_after(idle_.seconds());
    }
    changed_.wait_for(lock, bounded_wait(wake_at - idle_.seconds()));
  }
}

}  // namespace g16
