#pragma once

#include <atomic>
#include <mutex>

#include "circuit/repeats.hpp"
#include "key/shape.hpp"

namespace g16 {

// A circuit that has been checked. It borrows the caller's arrays, and any thread may use it.
class Constraints {
 public:
  // Throws G16_ERROR_CIRCUIT. Of several faulty blocks it names the first.
  explicit Constraints(const g16_constraints &given);

  // Never used twice.
  u64 id() const { return id_; }

  const std::vector<RowBlock> &blocks() const { return blocks_; }
  size_t rows() const { return rows_; }

  // That of the parameters which a setup makes for it.
  const Shape &shape() const { return shape_; }

  const g16_density &a_aux() const { return a_aux_; }
  const g16_density &b_input() const { return b_input_; }
  const g16_density &b_aux() const { return b_aux_; }

  // Of all that a prepared key depends on, however the rows are cut into blocks. The first call
  // reads B and C.
  u64 digest() const;

  // The blocks that a device needs to evaluate it, and what they take there.
  const std::vector<StoredBlock> &stored() const { return stored_; }
  size_t device_bytes() const { return stored_.back().place.end; }

  size_t largest_block_bytes() const;

  // Throws G16_ERROR_CIRCUIT unless parameters of this shape could be the circuit's.
  void require_fit(const Shape &params) const;

  // Such as "aux[7]".
  std::string name_of_column(size_t column) const;

 private:
  static inline std::atomic<u64> last_id_{0};

  u64 id_ = ++last_id_;
  std::vector<RowBlock> blocks_;
  std::vector<StoredBlock> stored_;
  size_t rows_;
  Shape shape_;
  g16_density a_aux_, b_input_, b_aux_;
  mutable std::once_flag digested_;
  mutable u64 digest_ = 0;
};

}  // namespace g16
