#include "sharing/srs.hpp"

#include <thread>
#include <utility>

#include "sharing/lease.hpp"
#include "support/process.hpp"
#include "support/settings.hpp"

namespace g16 {
namespace {

// A caller opens its parameters and then synthesises, which takes bellperson minutes. So until the
// first proof, bases stay for this many idle times.
constexpr double kIdleTimesUnused = 120;

struct Cache {
  std::mutex mutex;
  std::map<std::pair<std::string, int>, std::shared_ptr<Srs>> by_path_and_backend;
};

// Never destroyed: by then the CUDA runtime may be gone.
Cache &the_cache() {
  static Cache &cache = *new Cache;
  return cache;
}

MemoryPolicy policy_of(const g16_srs_options &options, double usual_wait) {
  if (!(options.idle_seconds >= 0)) {
    throw Error(G16_ERROR_ARGUMENT, "idle_seconds is ", options.idle_seconds,
                "; expected 0 or more");
  }
  MemoryPolicy policy{options.memory_limit, options.idle_seconds};
  if (policy.limit_bytes == 0) policy.limit_bytes = settings::memory_limit();
  if (policy.idle_seconds == 0) {
    policy.idle_seconds = settings::idle_seconds();
    policy.unused_seconds = kIdleTimesUnused * policy.idle_seconds;
  }
  policy.host_limit_bytes = options.host_limit;
  policy.wait_seconds = settings::wait_seconds(usual_wait);
  return policy;
}

void load_in_background(std::shared_ptr<Parameters> params, SharedDevice &shared, JobSizes job,
                        std::promise<void> done) {
  const BackgroundWork work;
  const SharedDevice::Visit visit(shared);
  try {
    Caller caller(params, job, nullptr, false);
    caller.is_load = true;
    Lease::take(shared, caller, [] { return true; }, [](Lease &) {});
    done.set_value();
  } catch (...) {
    // A proof would meet the same fault when it tries the load again.
    done.set_exception(std::current_exception());
  }
  params.reset();  // before the visit ends, so that the shared sees if they were dropped
}

}  // namespace

std::shared_ptr<Srs> Srs::open(const std::string &path, const g16_srs_options &options, bool cache,
                               double usual_wait, const JobGuess &guess) {
  const int backend = settings::backend(options.backend);
  auto params =
      std::make_shared<Parameters>(path, options.prepared_path, policy_of(options, usual_wait));
  const JobSizes job = guess(*params);
  SharedDevice &shared = SharedDevice::at(backend, options.gpu);
  if (!cache) return std::make_shared<Srs>(backend, std::move(params), shared, job);

  const std::lock_guard lock(the_cache().mutex);
  std::shared_ptr<Srs> &cached = the_cache().by_path_and_backend[{path, backend}];
  if (!cached || !cached->params_->file().is_same_as(params->file())) {
    cached = std::make_shared<Srs>(backend, std::move(params), shared, job);
  }
  return cached;
}

Srs::Srs(int backend, std::shared_ptr<Parameters> params, SharedDevice &first_device,
         const JobSizes &job)
    : backend_(backend),
      devices_(SharedDevice::all(backend)),
      params_(std::move(params)),
      points_to_load_(points_of(params_->shape(), job)) {
  std::promise<void> done;
  load_ = done.get_future();
  std::thread(load_in_background, params_, std::ref(first_device), job, std::move(done)).detach();
}

Srs::~Srs() {
  params_->abandon();
  params_.reset();
  for (SharedDevice *shared : devices_) shared->tidy();
}

void Srs::evict() const {
  const std::lock_guard lock(the_cache().mutex);
  auto &entries = the_cache().by_path_and_backend;
  for (auto entry = entries.begin(); entry != entries.end();) {
    entry = entry->second.get() == this ? entries.erase(entry) : std::next(entry);
  }
}

g16_load_progress Srs::wait_for_load(double seconds) const {
  if (!(seconds >= 0)) throw Error(G16_ERROR_ARGUMENT, "cannot wait for ", seconds, " seconds");
  g16_load_progress progress{};
  const std::shared_future<void> load = load_;
  progress.done = load.wait_for(bounded_wait(seconds)) == std::future_status::ready;
  if (progress.done) load.get();
  for (const Query query : kQueries) {
    progress.total_bytes += points_to_load_[query] * point_bytes(query);
  }
  // Proofs may have read other sections meanwhile, or made some of these needless.
  progress.loaded_bytes = progress.done
                              ? progress.total_bytes
                              : lesser<u64>(params_->checked_bytes(), progress.total_bytes);
  return progress;
}

}  // namespace g16
