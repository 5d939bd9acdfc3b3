#pragma once

#include <optional>

#include "circuit/row_block.hpp"

namespace g16 {

// Rows that seem to come again and again, before and after, each time with their columns moved
// by the same amounts.
struct Period {
  Range first_turn;
  ColumnMove move;  // from one turn to the next

  // The row of the first turn that this one would repeat, and how far its columns would have moved.
  std::pair<size_t, ColumnMove> origin_of(size_t row) const;
};

// From samples, so nothing may rely on it. A turn has at least half a block's rows.
std::optional<Period> guess_period(const std::vector<RowBlock> &blocks);

}  // namespace g16
