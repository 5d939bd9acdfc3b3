#include "support/settings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <optional>

#include "support/error.hpp"

namespace g16::settings {
namespace {

class Setting {
 public:
  explicit Setting(const char *name) : name_(name) {
    if (const char *value = std::getenv(name)) given_ = value;
    for (const char letter : given_) {
      if (letter != ' ' && letter != '\t' && letter != '\r' && letter != '\n') {
        text_ += letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
      }
    }
  }

  // In lower case, without white space.
  const std::string &text() const { return text_; }

  // A decimal number, times the worth of the unit that follows it.
  std::optional<double> quantity(const std::map<std::string, double> &units) const {
    const size_t digits = std::min(text_.find_first_not_of("0123456789."), text_.size());
    const auto unit = units.find(text_.substr(digits));
    std::istringstream reader(text_.substr(0, digits));
    reader.imbue(std::locale::classic());
    double number;
    if (unit == units.end() || !(reader >> number) || !reader.eof()) return {};
    return number * unit->second;
  }

  double seconds(double if_unset) const {
    if (text_.empty()) return if_unset;
    if (text_ == "inf") return INFINITY;
    if (const auto number = quantity({{"", 1}, {"s", 1}})) return *number;
    throw refusal("a number of seconds, or inf");
  }

  Error refusal(const char *expected) const {
    return Error(G16_ERROR_ARGUMENT, name_, " is ", std::quoted(given_), "; expected ", expected);
  }

 private:
  const char *name_;
  std::string given_, text_;
};

}  // namespace

int backend(int asked) {
  if (asked != G16_BACKEND_DEFAULT) return asked;
  const Setting setting("PYSUPRASEAL_BACKEND");
  if (setting.text().empty() || setting.text() == "cuda") return G16_BACKEND_CUDA;
  if (setting.text() == "cpu") return G16_BACKEND_CPU;
  throw setting.refusal("cuda or cpu");
}

int additions() {
  const Setting setting("PYSUPRASEAL_ADDITIONS");
  if (setting.text().empty() || setting.text() == "auto") return G16_ADDITIONS_OPEN;
  if (setting.text() == "affine") return G16_ADDITIONS_AFFINE;
  if (setting.text() == "xyzz") return G16_ADDITIONS_XYZZ;
  throw setting.refusal("auto, affine or xyzz");
}

size_t memory_limit() {
  const Setting setting("PYSUPRASEAL_VRAM_LIMIT");
  if (setting.text().empty()) return 0;
  const auto bytes = setting.quantity({{"", 1},
                                       {"b", 1},
                                       {"kb", 1e3},
                                       {"mb", 1e6},
                                       {"gb", 1e9},
                                       {"tb", 1e12},
                                       {"kib", 0x1p10},
                                       {"mib", 0x1p20},
                                       {"gib", 0x1p30},
                                       {"tib", 0x1p40}});
  if (!bytes || *bytes > 0x1p60) throw setting.refusal("a size such as 9.5GiB or 8000MB");
  return size_t(std::ceil(*bytes));
}

double idle_seconds() { return Setting("PYSUPRASEAL_IDLE_SECONDS").seconds(5); }

double wait_seconds(double usual) { return Setting("PYSUPRASEAL_WAIT_SECONDS").seconds(usual); }

bool profile() {
  const Setting setting("PYSUPRASEAL_PROFILE");
  return !setting.text().empty() && setting.text() != "0";
}

size_t host_threads() {
  const Setting setting("CUZK_GPU_THREADS");
  if (setting.text().empty()) return 0;
  const auto threads = setting.quantity({{"", 1}});
  if (!threads || *threads > 4096 || *threads != std::floor(*threads)) {
    throw setting.refusal("a whole number up to 4096");
  }
  return size_t(*threads);
}

}  // namespace g16::settings
