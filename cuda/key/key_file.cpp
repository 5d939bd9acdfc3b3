#include "key/key_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <tuple>

namespace g16 {
namespace {

// So that a path cannot break a log line or drive a terminal.
std::string printable(const std::string &path) {
  std::string text = "\"";
  for (const unsigned char letter : path) {
    if (letter < ' ' || letter == 0x7f) {
      text += {'\\', 'x', "0123456789abcdef"[letter >> 4], "0123456789abcdef"[letter & 15]};
    } else {
      text += char(letter);
    }
  }
  return text + '"';
}

std::string last_system_error() { return std::generic_category().message(errno); }

auto version_of(const struct stat &status) {
  return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
}

}  // namespace

const char *describe(PointFault fault) {
  switch (fault) {
    case PointFault::kCompressed:
      return "is marked as compressed";
    case PointFault::kInfinity:
      return "is marked as the point at infinity";
    case PointFault::kOutOfRange:
      return "has a coordinate that is not below the modulus";
    case PointFault::kOffSubgroup:
      return "is not in the prime-order subgroup";
    default:
      return "is not on the curve";
  }
}

KeyFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

KeyFile::KeyFile(const std::string &path, int code, const char *title)
    : code_(code),
      name_(title + (" " + printable(path))),
      // Without O_NONBLOCK, opening a pipe would wait for a writer.
      descriptor_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  if (descriptor_.number < 0 || fstat(descriptor_.number, &status_) != 0) {
    throw refusal("cannot be opened: ", last_system_error());
  }
  if (!S_ISREG(status_.st_mode)) throw refusal("is not a regular file");
}

void KeyFile::read_at(size_t offset, void *out, size_t bytes) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(descriptor_.number, static_cast<u8 *>(out) + done, bytes - done, offset + done);
    if (got > 0) {
      done += got;
    } else if (got == 0) {
      throw refusal("has changed since it was opened: it no longer reaches byte ", offset + done);
    } else if (errno != EINTR) {
      throw refusal("cannot be read at byte ", offset + done, ": ", last_system_error());
    }
  }
}

bool KeyFile::modified_since_opening() const {
  struct stat now;
  return fstat(descriptor_.number, &now) != 0 || version_of(now) != version_of(status_);
}

bool KeyFile::is_same_as(const KeyFile &other) const {
  return version_of(status_) == version_of(other.status_);
}

Error KeyFile::refusal_of_point(const char *section, size_t index, PointFault fault) const {
  return refusal("point ", index, " of section ", section, " ", describe(fault));
}

}  // namespace g16
