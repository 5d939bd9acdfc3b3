#include "key/params_file.hpp"

#include <vector>

#include "curve/subgroup.hpp"
#include "kernels/mixing.hpp"

namespace g16 {

ParamsFile::ParamsFile(const std::string &path)
    : KeyFile(path, G16_ERROR_PARAMS, "parameter file") {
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
  digest_ = absorb(absorb(digest_, point.x), point.y);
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
      digest_ = absorb(absorb(digest_, points[index].x), points[index].y);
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
  digest_ = stir(digest_ + count);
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

}  // namespace g16
