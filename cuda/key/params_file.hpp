#pragma once

#include "key/key_file.hpp"
#include "key/shape.hpp"

namespace g16 {

// The points of the verifying key that a proof is made from.
struct BlindingKey {
  Affine<Fp> alpha, beta_g1, delta_g1;
  Affine<Fp2> beta_g2, delta_g2;
};

// An open file in bellperson's Parameters format, with its layout and verifying key checked.
class ParamsFile : public KeyFile {
 public:
  static constexpr size_t kKeyBytes = 3 * sizeof(Affine<Fp>) + 3 * sizeof(Affine<Fp2>);
  static constexpr size_t kInputsOffset = kKeyBytes + sizeof(u32);

  explicit ParamsFile(const std::string &path);

  const Shape &shape() const { return shape_; }
  const BlindingKey &key() const { return key_; }
  size_t trailing_bytes() const { return size() - cursor_; }
  size_t offset_of(Query query) const { return offsets_[query]; }

  // Of the verifying key and the counts, which tell these parameters from all others.
  u64 digest() const { return digest_; }

 private:
  size_t read_count(const char *section, size_t bytes_each);
  void check_counts() const;

  template <class F>
  Affine<F> read_key_point(const char *name);
  void check_input_points();

  u64 digest_ = 0;
  size_t cursor_ = 0;
  Shape shape_{};
  BlindingKey key_{};
  PerQuery<size_t> offsets_{};
};

}  // namespace g16
