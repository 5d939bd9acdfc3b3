#pragma once

#include "circuit/host_arrays.hpp"

namespace g16 {

// Consecutive constraints in the caller's memory, whose layout has been checked.
class RowBlock {
 public:
  // Throws G16_ERROR_CIRCUIT. `number` is for the message.
  RowBlock(const g16_row_block &given, size_t number, size_t first_row, size_t inputs, size_t aux);

  // For the CPU back end, which needs no copy.
  BlockView host_view() const;

  Range rows() const { return {view_.first_row, view_.first_row + view_.row_count}; }
  size_t coefficient_count() const { return coefficient_count_; }

  // The run of 64-value words of aux that its terms read.
  Range window() const { return window_; }

  // What `upload` takes of an arena.
  size_t device_bytes(Matrices wanted = {}) const;

  // Writes what `upload` sends for all three matrices.
  void write_image(u8 *image) const;

  // Returns when the copy is done, and does not use the queue. A pinned image, if there is one,
  // spares the host's processors that work.
  BlockView upload(Device &device, Arena memory, Matrices wanted = {},
                   const u8 *image = nullptr) const;

  // An error that names the block, and the row of one of its terms.
  template <class... Parts>
  Error refusal_of_term(Matrix which, u32 term, const Parts &...parts) const {
    return refusal_of_row(which, view_.matrices[which].row_of(term, view_.row_count), parts...);
  }

  // For a fault that a second look does not find.
  Error change() const { return Error(G16_ERROR_CIRCUIT, name(), " changed while it was checked"); }

 private:
  template <class... Parts>
  Error refusal_of_row(Matrix which, u32 row, const Parts &...parts) const {
    return Error(G16_ERROR_CIRCUIT, name(), ", row ", row, " of ", "ABC"[which], " (constraint ",
                 view_.first_row + row, ") ", parts...);
  }

  std::string name() const { return "block " + std::to_string(number_); }
  void check_coefficients(const g16_scalar *coefficients) const;
  void take_matrix(Matrix which, const g16_matrix &given, const g16_scalar *coefficients);
  void scan_rows(Matrix which);
  void scan_terms(Matrix which, size_t inputs, size_t aux);
  Error first_bad_term(Matrix which, size_t variables) const;
  BlockView relocated(ArrayBundle &bundle, Matrices wanted) const;

  size_t number_, coefficient_count_;
  BlockView view_{};
  Range window_{};
  std::vector<u32> whole_chunks_;
};

}  // namespace g16
