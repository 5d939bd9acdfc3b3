#pragma once

#include <sys/stat.h>

#include <string>

#include "curve/encoding.hpp"
#include "key/shape.hpp"
#include "support/error.hpp"

namespace g16 {

// The points of the verifying key that a proof is made from.
struct BlindingKey {
  Affine<Fp> alpha, beta_g1, delta_g1;
  Affine<Fp2> beta_g2, delta_g2;
};

// An open file in bellperson's Parameters format, with its layout and verifying key checked.
// It is read, never mapped, so a file that shrinks is an error and not a signal.
class ParamsFile {
 public:
  static constexpr size_t kKeyBytes = 3 * sizeof(Affine<Fp>) + 3 * sizeof(Affine<Fp2>);
  static constexpr size_t kInputsOffset = kKeyBytes + sizeof(u32);

  explicit ParamsFile(const std::string &path);

  const Shape &shape() const { return shape_; }
  const BlindingKey &key() const { return key_; }
  size_t size() const { return status_.st_size; }
  size_t trailing_bytes() const { return size() - cursor_; }

  size_t offset_of(Query query) const { return offsets_[query]; }
  void read_at(size_t offset, void *out, size_t bytes) const;

  bool modified_since_opening() const;
  bool is_same_as(const ParamsFile &other) const;

  // An error that names the file.
  template <class... Parts>
  Error refusal(const Parts &...parts) const {
    return Error(G16_ERROR_PARAMS, "parameter file ", printable_path_, ": ", parts...);
  }

  Error refusal_of_point(const char *section, size_t index, PointFault fault) const;

 private:
  struct Descriptor {
    int number;
    ~Descriptor();
  };

  size_t read_count(const char *section, size_t bytes_each);
  void check_counts() const;

  template <class F>
  Affine<F> read_key_point(const char *name);
  void check_input_points();

  std::string printable_path_;
  Descriptor descriptor_;
  struct stat status_{};
  size_t cursor_ = 0;
  Shape shape_{};
  BlindingKey key_{};
  PerQuery<size_t> offsets_{};
};

}  // namespace g16
