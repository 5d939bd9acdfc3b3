#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

namespace g16 {

// Called every so often during a wait, which it ends by throwing.
using Poll = std::function<void()>;
constexpr std::chrono::milliseconds kPollPeriod{2};

// A lock that is granted in order of arrival, and that any thread may release.
class Turnstile {
 public:
  void lock(const Poll &poll = [] {}) {
    std::unique_lock guard(mutex_);
    const auto place = line_.emplace(line_.end());
    while (!advanced_.wait_for(guard, kPollPeriod, [&] { return place == line_.begin(); })) {
      try {
        poll();
      } catch (...) {
        line_.erase(place);
        throw;
      }
    }
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    line_.pop_front();
    advanced_.notify_all();
  }

  // The holder and those who wait.
  size_t line_length() const {
    const std::lock_guard guard(mutex_);
    return line_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable advanced_;
  std::list<char> line_;  // the first holds the lock
};

// Lets the workers of one call hold a turnstile together: the first takes it and the last frees it.
class JointLock {
 public:
  explicit JointLock(Turnstile *turnstile_or_null) : turnstile_(turnstile_or_null) {}

  void lock(const Poll &poll) {
    const std::lock_guard guard(mutex_);
    if (holders_ == 0 && turnstile_) turnstile_->lock(poll);
    holders_++;
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    if (--holders_ == 0 && turnstile_) turnstile_->unlock();
  }

 private:
  Turnstile *turnstile_;
  std::mutex mutex_;
  int holders_ = 0;
};

template <class Lock>
std::unique_lock<Lock> acquire(Lock &lock, const Poll &poll) {
  lock.lock(poll);
  return {lock, std::adopt_lock};
}

}  // namespace g16
