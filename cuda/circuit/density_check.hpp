#pragma once

#include <array>

#include "circuit/row_block.hpp"

namespace g16 {

// Holds a circuit's densities to its matrices: a variable is dense in A or B exactly if it has a
// term there whose coefficient is not zero. Any other bitmap would pair values with the wrong
// bases. Errors are G16_ERROR_CIRCUIT.
class DensityCheck {
 public:
  // Checks the bitmaps' own lengths and counts.
  explicit DensityCheck(const g16_constraints &given);

  // Refuses a term of a variable that is not dense. Any thread may call it.
  void note_terms(const RowBlock &block);

  // After every block: refuses a dense variable that had no term.
  void finish() const;

 private:
  // The inputs or the aux values, in one matrix.
  struct Group {
    const char *density_name, *variable_name;
    HostBitmap dense;
    std::vector<u64> seen;
  };

  static Group group_of(const g16_density &density, size_t variables, const char *density_name,
                        const char *variable_name);
  void note_matrix(const RowBlock &block, Matrix which, bool has_zero);
  // Words of aux are counted after those of the inputs.
  void note_word(const RowBlock &block, Matrix which, size_t word, u64 bits);
  Error first_stray_term(const RowBlock &block, Matrix which) const;

  std::vector<u64> all_inputs_;
  std::array<std::array<Group, 2>, 2> groups_;  // by matrix, with the inputs first
};

}  // namespace g16
