#pragma once

#include "algorithms/bit_sums.hpp"
#include "key/section.hpp"
#include "prepare/host_vector.hpp"
#include "sharing/workshop.hpp"

namespace g16 {

// Works on vectors that lie on the host, passing them through a device a tile at a time. So a key
// is prepared in little more device memory than one vector of scalars.
class Tiler {
 public:
  using ScalarAt = std::function<Fr(size_t index)>;  // called on several threads at once

  // `on_work` is told of each tile, and how many multiples of points it took. It may throw.
  Tiler(SharedDevice &shared, u32 log_domain, u32 tile_bits, size_t limit_bytes,
        std::function<void(size_t)> on_work);

  size_t capacity() const { return size_t(1) << tile_bits_; }

  void read(const Section &section, Affine<Fp> *out);
  u64 checksum(const Affine<Fp> *points, size_t count, u64 key);

  Xyzz<Fp> dot(const Affine<Fp> *points, size_t count, const ScalarAt &scalar_at);
  void scale(Points &points, const ScalarAt &scalar_at);

  // x[i] becomes the sum of x[j] w^(i j), where w generates the domain.
  void transform(Points &points);
  static size_t work_of_transform(u32 log_domain) { return (size_t(log_domain) << log_domain) / 2; }

  // The same with w^(-i j), and the values of X f' for those of f.
  void transform_back(Scalars &values);
  void differentiate(Scalars &values);

  // Up to half the capacity of terms, each a scalar times one of the points. A run of `order` lists
  // those that go to one sum, and also that sum itself, which is numbered after the terms.
  struct Combination {
    std::vector<u32> picks, order, runs, run_starts;  // `runs` has that of each place in `order`
    std::vector<Fr> scalars;
    std::vector<Affine<Fp>> sums;
  };
  void add_to_sums(const Affine<Fp> *points, size_t count, Combination &combination);

 private:
  struct Buffers;

  template <class Step>
  void with_buffers(const Step &step);
  template <class Step>
  void for_each_tile(size_t count, size_t work_each, const Step &step);
  void transform_tile(Points &points, PointTile tile);
  template <class Use>
  void with_ntt(Scalars &values, const Use &use);

  const u32 log_domain_, tile_bits_;
  const std::function<void(size_t)> on_work_;
  Workshop workshop_;
};

}  // namespace g16
