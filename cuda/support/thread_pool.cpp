#include "support/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "support/processors.hpp"
#include "support/settings.hpp"
#include "support/wipe.hpp"

namespace g16 {
namespace {

struct Loop {
  const std::function<void(size_t)> &body;
  const size_t count;
  size_t helpers_wanted;
  size_t helpers_inside = 0;
  std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure{};

  void work() noexcept {
    try {
      for (size_t index; (index = next++) < count;) body(index);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    wipe_stack();
  }
};

class Pool {
 public:
  // Never destroyed: its threads may outlive main.
  static Pool &instance() {
    static Pool *pool = new Pool(settings::host_threads());
    return *pool;
  }

  size_t threads() const { return threads_; }

  void run(Loop &loop) {
    std::unique_lock lock(mutex_);
    open_.push_back(&loop);
    lock.unlock();
    posted_.notify_all();
    loop.work();
    lock.lock();
    open_.remove(&loop);
    left_.wait(lock, [&] { return loop.helpers_inside == 0; });
  }

 private:
  explicit Pool(size_t wanted) {
    if (wanted == 0) wanted = usable_processors();
    try {
      for (; threads_ < wanted; threads_++) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error &) {
      // A smaller pool still works.
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [&] { return !open_.empty(); });
      Loop &loop = *open_.front();
      if (--loop.helpers_wanted == 0) open_.pop_front();
      loop.helpers_inside++;
      lock.unlock();
      loop.work();
      lock.lock();
      open_.remove(&loop);
      if (--loop.helpers_inside == 0) left_.notify_all();
    }
  }

  size_t threads_ = 1;
  std::mutex mutex_;
  std::condition_variable posted_, left_;
  std::list<Loop *> open_;
};

}  // namespace

size_t host_threads() { return Pool::instance().threads(); }

void parallel_for(size_t count, const std::function<void(size_t)> &body, size_t most_threads) {
  const size_t threads = std::min({count, most_threads, host_threads()});
  Loop loop{body, count, threads - 1};
  threads > 1 ? Pool::instance().run(loop) : loop.work();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace g16
