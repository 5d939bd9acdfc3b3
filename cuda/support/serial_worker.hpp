#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace g16 {

// Runs tasks in order on a thread of its own. Destroying it waits for the task that is running and
// drops the rest.
class SerialWorker {
 public:
  ~SerialWorker() {
    {
      const std::lock_guard guard(mutex_);
      closed_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  template <class Task>
  auto submit(Task task) {
    std::packaged_task<decltype(task())()> packaged(std::move(task));
    auto done = packaged.get_future();
    const std::lock_guard guard(mutex_);
    tasks_.emplace_back(std::move(packaged));
    changed_.notify_one();
    return done;
  }

 private:
  void serve() {
    for (;;) {
      std::unique_lock guard(mutex_);
      changed_.wait(guard, [&] { return closed_ || !tasks_.empty(); });
      if (closed_) return;
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      guard.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool closed_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace g16
