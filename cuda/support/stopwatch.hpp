#pragma once

#include <chrono>

namespace g16 {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// CLOCK_MONOTONIC, which callers can read too.
inline double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// For timed waits, which overflow on a very long duration.
inline std::chrono::duration<double> bounded_wait(double seconds) {
  constexpr double kYear = 365 * 86400;
  return std::chrono::duration<double>(seconds < kYear ? seconds : kYear);
}

}  // namespace g16
