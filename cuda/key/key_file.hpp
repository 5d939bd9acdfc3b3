#pragma once

#include <sys/stat.h>

#include <string>

#include "curve/encoding.hpp"
#include "support/error.hpp"

namespace g16 {

// An open file of points. It is read, never mapped, so a file that shrinks is an error and not a
// signal.
class KeyFile {
 public:
  // Its errors have this code, and call it by this title.
  KeyFile(const std::string &path, int code, const char *title);

  size_t size() const { return status_.st_size; }
  void read_at(size_t offset, void *out, size_t bytes) const;

  bool modified_since_opening() const;
  bool is_same_as(const KeyFile &other) const;

  // An error that names the file.
  template <class... Parts>
  Error refusal(const Parts &...parts) const {
    return Error(code_, name_, ": ", parts...);
  }

  Error refusal_of_point(const char *section, size_t index, PointFault fault) const;

 private:
  struct Descriptor {
    int number;
    ~Descriptor();
  };

  int code_;
  std::string name_;
  Descriptor descriptor_;
  struct stat status_{};
};

const char *describe(PointFault fault);

}  // namespace g16
