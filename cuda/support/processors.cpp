#include "support/processors.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace g16 {
namespace {

constexpr size_t kNoQuota = ~size_t(0);

std::ifstream opened(const std::string &path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  return file;
}

// A group may not be visible from here, and one without a quota says "max" or -1.
size_t quota_of(const std::string &folder, bool is_version_2) {
  long quota = 0, period = 0;
  if (is_version_2) {
    opened(folder + "/cpu.max") >> quota >> period;
  } else {
    opened(folder + "/cpu.cfs_quota_us") >> quota;
    opened(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? size_t((quota - 1) / period + 1) : kNoQuota;
}

size_t allowed_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1u, std::thread::hardware_concurrency());
}

}  // namespace

size_t processor_quota(const std::string &root) {
  size_t least = kNoQuota;
  std::ifstream lines = opened(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    for (size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      least = std::min(least, quota_of(mount + group, is_version_2));
    }
  }
  return least;
}

size_t usable_processors() { return std::min(allowed_processors(), processor_quota("")); }

}  // namespace g16
