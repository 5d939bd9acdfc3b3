#include "prover/srs.hpp"

#include <thread>
#include <utility>

#include "prover/turn.hpp"
#include "support/process.hpp"
#include "support/settings.hpp"

namespace g16 {
namespace {

struct Cache {
  std::mutex mutex;
  std::map<std::pair<std::string, int>, std::shared_ptr<Srs>> by_path_and_backend;
};

// Never destroyed: by then the CUDA runtime may be gone.
Cache &the_cache() {
  static Cache &cache = *new Cache;
  return cache;
}

MemoryPolicy policy_of(const g16_srs_options &options) {
  if (!(options.idle_seconds >= 0)) {
    throw Error(G16_ERROR_ARGUMENT, "idle_seconds is ", options.idle_seconds,
                "; expected 0 or more");
  }
  return {options.memory_limit != 0 ? options.memory_limit : settings::memory_limit(),
          options.idle_seconds != 0 ? options.idle_seconds : settings::idle_seconds()};
}

void load_in_background(std::shared_ptr<Parameters> params, Station &station,
                        std::promise<void> done) {
  const BackgroundWork work;
  const Station::Visit visit(station);
  try {
    Caller caller(params, nullptr, false);
    Turn::take(station, caller, [] { return true; }, [](Turn &) {});
    done.set_value();
  } catch (...) {
    // A proof would meet the same fault when it tries the load again.
    done.set_exception(std::current_exception());
  }
  params.reset();  // before the visit ends, so that the station sees if they were dropped
}

}  // namespace

std::shared_ptr<Srs> Srs::open(const std::string &path, const g16_srs_options &options,
                               bool cache) {
  const int backend = settings::backend(options.backend);
  auto params = std::make_shared<Parameters>(path, policy_of(options));
  Station &station = Station::at(backend, options.gpu);
  if (!cache) return std::make_shared<Srs>(backend, std::move(params), station);

  const std::lock_guard lock(the_cache().mutex);
  std::shared_ptr<Srs> &cached = the_cache().by_path_and_backend[{path, backend}];
  if (!cached || !cached->params_->file().is_same_as(params->file())) {
    cached = std::make_shared<Srs>(backend, std::move(params), station);
  }
  return cached;
}

Srs::Srs(int backend, std::shared_ptr<Parameters> params, Station &first_station)
    : backend_(backend), stations_(Station::all(backend)), params_(std::move(params)) {
  std::promise<void> done;
  load_ = done.get_future();
  std::thread(load_in_background, params_, std::ref(first_station), std::move(done)).detach();
}

Srs::~Srs() {
  params_->abandon();
  params_.reset();
  for (Station *station : stations_) station->tidy();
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
  progress.loaded_bytes = params_->checked_bytes();
  for (const Query query : kQueries) progress.total_bytes += params_->shape().bytes(query);
  return progress;
}

}  // namespace g16
