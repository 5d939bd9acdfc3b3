// Many circuits do one thing over and over: a PoRep for each challenge, and a WindowPoSt for each
// sector. A device then needs only the blocks of one turn, and those that are like no other.
#pragma once

#include "circuit/row_block.hpp"

namespace g16 {

// Consecutive constraints, which are some rows of a stored block with their columns moved.
struct Run {
  u32 first_row, row_count;
  u32 skipped_rows;  // of the stored block
  ColumnMove move;
  Range aux;  // has all the aux values that its terms read

  Range window() const { return {aux.begin / 64, divide_up(aux.end, 64)}; }

  BlockView view(BlockView stored) const;
};

// A block that devices hold, and all the constraints that are evaluated from it.
struct StoredBlock {
  const RowBlock *block;
  Range place;  // when they are all laid end to end
  std::vector<Run> runs;
};

// Each constraint is in exactly one run. The period is a guess, but a block is left out only if
// every one of its terms has been found equal.
std::vector<StoredBlock> store_without_repeats(const std::vector<RowBlock> &blocks, size_t aux);

}  // namespace g16
