// Compares rows in one place of a circuit with rows in another. The blocks' arrays may have been
// written over since their check, which may give any answer but no read out of bounds.
#pragma once

#include <optional>

#include "circuit/row_block.hpp"

namespace g16 {

// One or more consecutive rows of one block.
struct Stretch {
  size_t number;  // of the block
  BlockView block;
  u32 first, count;

  TermSpan terms(u32 which) const {
    const u32 begin = block.matrices[which].terms_of(first).begin;
    return {begin, greater(begin, block.matrices[which].terms_of(first + count - 1).end)};
  }
};

// From this row of the circuit to the end of its block.
Stretch stretch_at(const std::vector<RowBlock> &blocks, size_t row);

// From two rows on, as far as both blocks go, and up to `most` rows.
std::pair<Stretch, Stretch> stretches_at(const std::vector<RowBlock> &blocks, size_t row,
                                         size_t other_row, size_t most);

// If the repeat is exactly the original with its columns moved, the aux values that it reads.
std::optional<Range> aux_if_repeated(const Stretch &original, const Stretch &repeat,
                                     const ColumnMove &move);

}  // namespace g16
