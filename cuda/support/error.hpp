// The one exception that the library throws on purpose. api/ turns it into a g16_error.
#pragma once

#include <sstream>
#include <stdexcept>

#include "groth16_cuda.h"

namespace g16 {

class Error : public std::runtime_error {
 public:
  // The message is the parts, one after another.
  template <class... Parts>
  explicit Error(int code, const Parts &...parts)
      : std::runtime_error(join(parts...)), code_(code) {}

  int code() const { return code_; }

 private:
  template <class... Parts>
  static std::string join(const Parts &...parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
  }

  int code_;
};

inline Error cancellation() { return Error(G16_ERROR_CANCELLED, "the call was cancelled"); }

}  // namespace g16
