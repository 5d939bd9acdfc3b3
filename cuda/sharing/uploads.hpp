#pragma once

#include "sharing/lease.hpp"
#include "support/profiler_range.hpp"
#include "support/serial_worker.hpp"

namespace g16 {

// Copies that run in order, beside the kernels. One may still be running when its requester is
// gone, so it must refer only to what outlives this object.
class Uploads {
 public:
  Uploads(Lease &lease, g16_timings &timings) : lease_(lease), seconds_(timings.upload) {}

  template <class Copy>
  auto request(Copy copy) {
    return worker_
        .submit([this, copy] {
          const ProfilerRange range("upload");
          const Timer timer{seconds_, {}};
          return copy(lease_.device());
        })
        .share();
  }

  // Returns what the copy did, once kernels may be run on it.
  template <class Result>
  Result await(const std::shared_future<Result> &copy) {
    while (copy.wait_for(kPollPeriod) != std::future_status::ready) lease_.look_up();
    copy.get();
    lease_.enter_kernels();
    return copy.get();
  }

 private:
  struct Timer {
    double &total;
    Stopwatch stopwatch;
    ~Timer() { total += stopwatch.seconds(); }
  };

  Lease &lease_;
  double &seconds_;
  SerialWorker worker_;
};

}  // namespace g16
