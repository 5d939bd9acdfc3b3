#include "support/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "support/stopwatch.hpp"

namespace g16 {
namespace {

std::atomic<int> background_workers{0};
std::atomic<bool> exit_began{false}, forked{false};

void wait_for_background_work() {
  constexpr double kPatienceSeconds = 10;
  exit_began = true;
  for (const Stopwatch waited;
       !forked && background_workers > 0 && waited.seconds() < kPatienceSeconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

BackgroundWork::BackgroundWork() { background_workers++; }
BackgroundWork::~BackgroundWork() { background_workers--; }
bool BackgroundWork::exiting() { return exit_began; }

void watch_exit_and_fork() {
  std::atexit(wait_for_background_work);
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool forked_after_use() { return forked; }

}  // namespace g16
