// Handles are numbers that are never used twice, so a stale one is an error and not a crash.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "support/error.hpp"

namespace g16 {

inline std::atomic<std::uintptr_t> last_handle{0};

template <class T>
class Handles {
 public:
  // Never destroyed: what a caller forgot must not be freed after the CUDA runtime is gone.
  static Handles &table() {
    static Handles &handles = *new Handles;
    return handles;
  }

  void *add(std::shared_ptr<T> object) {
    // Aligned like a pointer to a real object, which callers in other languages may assume.
    void *handle = reinterpret_cast<void *>(last_handle += 4096);
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<T> find(void *handle, const char *name) {
    const std::lock_guard lock(mutex_);
    return entry(handle, name)->second;
  }

  std::shared_ptr<T> remove(void *handle, const char *name) {
    const std::lock_guard lock(mutex_);
    return std::move(objects_.extract(entry(handle, name)).mapped());
  }

 private:
  auto entry(void *handle, const char *name) {
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found;
    throw Error(G16_ERROR_ARGUMENT, name,
                handle ? " is used up, or is not one of ours" : " is null");
  }

  std::mutex mutex_;
  std::unordered_map<void *, std::shared_ptr<T>> objects_;
};

}  // namespace g16
