#pragma once

#include <future>

#include "sharing/shared_device.hpp"

namespace g16 {

// Parameters on a back end, which load in the background from the moment they are opened.
class Srs {
 public:
  // The job that the background load gets the device ready for.
  using JobGuess = std::function<JobSizes(const Parameters &)>;

  // With `cache`, an unchanged file gives the same object until it is evicted. `usual_wait` is the
  // seconds that proofs wait for a full card, unless the environment says otherwise.
  static std::shared_ptr<Srs> open(const std::string &path, const g16_srs_options &options,
                                   bool cache, double usual_wait, const JobGuess &guess);

  Srs(int backend, std::shared_ptr<Parameters> params, SharedDevice &first_device,
      const JobSizes &job);
  ~Srs();

  void evict() const;

  int backend() const { return backend_; }
  const std::shared_ptr<Parameters> &params() const { return params_; }

  // Throws the background load's error, if it had one.
  g16_load_progress wait_for_load(double seconds) const;

 private:
  const int backend_;
  const std::vector<SharedDevice *> devices_;
  std::shared_ptr<Parameters> params_;
  const PerQuery<size_t> points_to_load_;
  std::shared_future<void> load_;
};

}  // namespace g16
