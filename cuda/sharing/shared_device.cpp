#include "sharing/shared_device.hpp"

#include <cmath>
#include <thread>

#include "support/process.hpp"

namespace g16 {
namespace {

constexpr size_t kOwnerToPreemptorRatio = 8;

size_t size_of(const Parameters &params) { return params.shape().domain() + params.shape().aux(); }

}  // namespace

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

const std::vector<SharedDevice *> &SharedDevice::all(int kind) {
  static std::mutex mutex;
  static auto &by_kind = *new std::map<int, std::vector<SharedDevice *>>;
  const Backend &backend = backend_of(kind);
  const size_t count = backend.device_count();
  const std::lock_guard lock(mutex);
  std::vector<SharedDevice *> &devices = by_kind[kind];
  if (devices.empty()) watch_exit_and_fork();
  devices.reserve(count);
  while (devices.size() < count) {
    const int index = int(devices.size());
    devices.push_back(new SharedDevice(backend.open(index), index));
  }
  return devices;
}

SharedDevice &SharedDevice::at(int kind, int index) {
  if (index == -1) index = 0;
  require_device(kind, index);
  return *all(kind)[index];
}

SharedDevice::SharedDevice(std::unique_ptr<Device> device, int index)
    : device_(std::move(device)), index_(index), residency_(*device_), preemptors_(*device_) {
  std::thread([this] { give_back_when_idle(); }).detach();
}

SharedDevice::Visit::Visit(SharedDevice &shared) : shared_(shared) {
  const std::lock_guard lock(shared_.mutex_);
  shared_.visitors_++;
}

SharedDevice::Visit::~Visit() {
  const std::lock_guard lock(shared_.mutex_);
  shared_.idle_ = {};
  if (--shared_.visitors_ == 0) shared_.changed_.notify_one();
}

void SharedDevice::settle_after_exception() {
  if (std::uncaught_exceptions() == 0) return;
  try {
    device_->wait();
  } catch (const std::exception &) {
    // The first error is the one to report.
  }
}

void SharedDevice::become_owner(const std::shared_ptr<Parameters> &params) {
  const std::lock_guard lock(mutex_);
  owner_ = {params->id(), params, size_of(*params)};
}

u64 SharedDevice::owner_to_preempt(const Parameters &params, bool urgent) {
  const std::lock_guard lock(mutex_);
  if (owner_.params.expired() || owner_.id == params.id()) return 0;
  const bool is_small = kOwnerToPreemptorRatio * size_of(params) <= owner_.size;
  return is_small || (urgent && visitors_ > 1) ? owner_.id : 0;
}

int SharedDevice::preference(const Parameters &params) {
  // A device that has the bases wins unless it has a proof running and another waiting.
  constexpr int kCostOfVisitor = 2, kCostOfLoading = 3;
  const std::lock_guard lock(mutex_);
  return kCostOfVisitor * visitors_ + (owner_.id == params.id() ? 0 : kCostOfLoading);
}

void SharedDevice::tidy() {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
}

// Holding the mutex keeps new visitors out while memory is freed.
void SharedDevice::give_back_when_idle() {
  std::unique_lock lock(mutex_);
  for (;;) {
    double wake_at = INFINITY;
    if (visitors_ == 0) {
      const BackgroundWork work;
      if (BackgroundWork::exiting()) return;
      const double idle = idle_.seconds();
      wake_at = std::min(residency_.release_after(idle), preemptors_.release_after(idle));
      if (!residency_.is_set_up()) owner_.params.reset();
    }
    changed_.wait_for(lock, bounded_wait(wake_at - idle_.seconds()));
  }
}

}  // namespace g16
