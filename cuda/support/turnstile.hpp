#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace g16 {

// A lock that is granted in order of arrival, and that any thread may release.
class Turnstile {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    const std::uint64_t ticket = issued_++;
    advanced_.wait(guard, [&] { return serving_ == ticket; });
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    serving_++;
    advanced_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::uint64_t issued_ = 0, serving_ = 0;
};

// Lets the workers of one call hold a turnstile together: the first takes it and the last frees it.
class SharedTurn {
 public:
  explicit SharedTurn(Turnstile *turnstile_or_null) : turnstile_(turnstile_or_null) {}

  void lock() {
    const std::lock_guard guard(mutex_);
    if (holders_++ == 0 && turnstile_) turnstile_->lock();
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

}  // namespace g16
