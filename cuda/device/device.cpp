#include "device/device.hpp"

#include <cstdio>

#include "support/settings.hpp"

namespace g16 {

Device::Device() : additions_(settings::additions()), profiling_(settings::profile()) {}

Tuning Device::tuning() const {
  Tuning tuning = own_tuning();
  if (additions_ == G16_ADDITIONS_XYZZ) tuning.most_batch = 0;
  return tuning;
}

void Device::run(const Kernel &kernel, size_t indices) {
  if (indices == 0) return;
  if (holder_) holder_->before_kernel();
  const auto name_in = [](const auto &family) {
    return std::visit([](const auto &chosen) { return chosen.kName; }, family);
  };
  profile(std::visit(name_in, kernel), [&] { launch(kernel, u32(indices)); });
}

void Device::sort(PairBuffers &pairs, u32 count, u32 key_bits, Arena spare) {
  profile("sort", [&] { sort_pairs(pairs, count, key_bits, spare); });
}

void Device::profile(const char *name, const std::function<void()> &work) {
  if (!profiling_) return work();
  Cost &cost = costs_[name];
  cost.calls++;
  cost.seconds += seconds_for(work);
}

void Device::report_profile() {
  if (costs_.empty()) return;
  std::string line = "PYSUPRASEAL_PROFILE:";
  for (const auto &[name, cost] : costs_) {
    line += " " + name + "=" + std::to_string(size_t(cost.seconds * 1e6)) + "us/" +
            std::to_string(cost.calls);
  }
  std::fprintf(stderr, "%s\n", line.c_str());
  costs_.clear();
}

}  // namespace g16
