#include "key/params_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <tuple>
#include <vector>

#include "curve/subgroup.hpp"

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

}  // namespace

ParamsFile::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

ParamsFile::ParamsFile(const std::string &path)
    : printable_path_(printable(path)),
      // Without O_NONBLOCK, opening a pipe would wait for a writer.
      descriptor_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  if (descriptor_.number < 0 || fstat(descriptor_.number, &status_) != 0) {
    throw refusal("cannot be opened: ", last_system_error());
  }
  if (!S_ISREG(status_.st_mode)) throw refusal("is not a regular file");
  if (size() < kKeyBytes) {
    throw refusal("has ", size(), " bytes, and its verifying key alone needs ", kKeyBytes);
  }

  key_.alpha = read_key_point<Fp>("alpha_g1");
  key_.beta_g1 = read_key_point<Fp>("beta_g1");
  key_.beta_g2 = read_key_point<Fp2>("beta_g2");
  read_key_point<Fp2>("gamma_g2");
  key_.delta_g1 = read_key_point<Fp>("delta_g1");
  key_.delta_g2 = read_key_point<Fp2>("delta_g2");

  shape_.inputs = read_count("ic", sizeof(Affine<Fp>));
  check_input_points();
  if (cursor_ == size()) throw refusal("ends after section ic, as a .vk file does");
  for (const Query query : kQueries) {
    shape_.points[query] = read_count(section_name(query), point_bytes(query));
    offsets_[query] = cursor_;
    cursor_ += shape_.bytes(query);
  }
  check_counts();
}

template <class F>
Affine<F> ParamsFile::read_key_point(const char *name) {
  Affine<F> point;
  read_at(cursor_, &point, sizeof point);
  cursor_ += sizeof point;
  PointFault fault = decode_in_place(point);
  if (fault == PointFault::kNone && !is_in_subgroup(point)) fault = PointFault::kOffSubgroup;
  if (fault != PointFault::kNone) {
    throw refusal("point ", name, " of the verifying key ", describe(fault));
  }
  return point;
}

void ParamsFile::check_input_points() {
  constexpr size_t kAtOnce = 4096;
  for (size_t first = 0; first < shape_.inputs; first += kAtOnce) {
    std::vector<Affine<Fp>> points(lesser(kAtOnce, shape_.inputs - first));
    read_at(cursor_, points.data(), points.size() * sizeof points[0]);
    cursor_ += points.size() * sizeof points[0];
    for (size_t index = 0; index < points.size(); index++) {
      const PointFault fault = decode_in_place(points[index]);
      if (fault != PointFault::kNone) throw refusal_of_point("ic", first + index, fault);
    }
  }
}

size_t ParamsFile::read_count(const char *section, size_t bytes_each) {
  u32 big_endian;
  if (size() - cursor_ < sizeof big_endian) throw refusal("is cut short before section ", section);
  read_at(cursor_, &big_endian, sizeof big_endian);
  cursor_ += sizeof big_endian;
  const size_t count = swap_bytes(big_endian), room = (size() - cursor_) / bytes_each;
  if (count > room) {
    throw refusal("section ", section, " claims ", count, " points, but the file ends at point ",
                  room, "; it is cut short or damaged");
  }
  if (count >= Shape::kMostPoints) {
    throw refusal("section ", section, " has ", count, " points; the limit is ",
                  Shape::kMostPoints - 1);
  }
  return count;
}

void ParamsFile::check_counts() const {
  const auto &points = shape_.points;
  const size_t variables = shape_.inputs + shape_.aux();
  if (shape_.inputs == 0) throw refusal("section ic has no point for the constant one");
  if (shape_.domain() & points[kH]) {
    throw refusal("section h has ", points[kH], " points, which is not a power of two less one");
  }
  if (points[kA] < shape_.inputs || points[kA] > variables) {
    throw refusal("section a has ", points[kA], " points for ", shape_.inputs, " inputs and ",
                  shape_.aux(), " aux values");
  }
  if (points[kB1] != points[kB2] || points[kB1] > variables) {
    throw refusal("sections b_g1 and b_g2 have ", points[kB1], " and ", points[kB2], " points for ",
                  variables, " variables");
  }
}

void ParamsFile::read_at(size_t offset, void *out, size_t bytes) const {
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

bool ParamsFile::modified_since_opening() const {
  struct stat now;
  return fstat(descriptor_.number, &now) != 0 || version_of(now) != version_of(status_);
}

bool ParamsFile::is_same_as(const ParamsFile &other) const {
  return version_of(status_) == version_of(other.status_);
}

Error ParamsFile::refusal_of_point(const char *section, size_t index, PointFault fault) const {
  return refusal("point ", index, " of section ", section, " ", describe(fault));
}

}  // namespace g16
