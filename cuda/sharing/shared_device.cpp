#include "sharing/shared_device.hpp"

#include <cmath>
#include <thread>

#include "gpu/capability.hpp"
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

void require_visible(int kind, int index) {
  const int count = backend_of(kind).device_count();
  if (index >= 0 && index < count) return;
  throw Error(G16_ERROR_NO_DEVICE, "there is no GPU ", index, ": ",
              kind == G16_BACKEND_CPU ? "the CPU back end has " : "this process sees ", count,
              count == 1 ? " device" : " devices", ", counted from 0");
}

void require_device(int kind, int index) {
  require_visible(kind, index);
  if (kind == G16_BACKEND_CUDA) gpu::require_new_enough(index);
}

int first_usable_device(int kind) {
  for (int index = 0; kind == G16_BACKEND_CUDA && index < gpu_backend().device_count(); index++) {
    if (!gpu::is_too_old(index)) return index;
  }
  return 0;
}

const std::vector<SharedDevice *> &SharedDevice::visible(int kind) {
  static std::mutex mutex;
  static auto &by_kind = *new std::map<int, std::vector<SharedDevice *>>;
  const size_t count = backend_of(kind).device_count();
  const std::lock_guard lock(mutex);
  std::vector<SharedDevice *> &devices = by_kind[kind];
  if (devices.empty()) watch_exit_and_fork();
  devices.reserve(count);
  while (devices.size() < count) devices.push_back(new SharedDevice(kind, int(devices.size())));
  return devices;
}

std::vector<SharedDevice *> SharedDevice::all(int kind) {
  std::vector<SharedDevice *> usable;
  for (SharedDevice *shared : visible(kind)) {
    if (kind != G16_BACKEND_CUDA || !gpu::is_too_old(shared->index_)) usable.push_back(shared);
  }
  if (usable.empty()) require_device(kind, 0);
  return usable;
}

SharedDevice &SharedDevice::at(int kind, int index) {
  if (index == -1) index = first_usable_device(kind);
  require_device(kind, index);
  return *visible(kind)[index];
}

SharedDevice::SharedDevice(int kind, int index)
    : device_(backend_of(kind).open(index)),
      kind_(kind),
      index_(index),
      residency_(*device_),
      preemptors_(*device_) {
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

bool SharedDevice::could_hold(const Parameters &params, const JobSizes &job) const try {
  if (kind_ != G16_BACKEND_CUDA) return false;
  const Offer whole_card{gpu_backend().describe(index_).memory_bytes, params.policy().limit_bytes};
  make_plan(params.shape(), job, whole_card, device_->tuning());
  return true;
} catch (const Error &) {
  return false;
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
