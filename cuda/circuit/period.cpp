#include "circuit/period.hpp"

#include "circuit/stretch.hpp"
#include "kernels/mixing.hpp"

namespace g16 {
namespace {

constexpr size_t kFewestTurns = 4, kSamples = 256, kMostTries = 1 << 12;

bool look_alike(const Stretch &one, const Stretch &other) {
  for (u32 which = 0; which < kMatrixCount; which++) {
    const MatrixView &left = one.block.matrices[which], &right = other.block.matrices[which];
    const TermSpan ours = one.terms(which), theirs = other.terms(which);
    if (ours.end - ours.begin != theirs.end - theirs.begin) return false;
    if (ours.begin == ours.end) continue;
    if (!(left.coefficient(ours.begin) == right.coefficient(theirs.begin))) return false;
  }
  return true;
}

// The circuit's ends are left out, where it may do other things.
bool seems_to_repeat(const std::vector<RowBlock> &blocks, size_t rows, size_t distance) {
  for (size_t sample = 0; sample < kSamples; sample++) {
    const size_t row = rows / 4 + stir(sample) % (rows / 2 - distance);
    const auto [one, other] = stretches_at(blocks, row, row + distance, 1);
    if (!look_alike(one, other)) return false;
  }
  return true;
}

// A block's longest row is a rare one, so few distances lead to its like. Gives 0 for none.
size_t shortest_distance(const std::vector<RowBlock> &blocks, size_t rows, const BlockView &start) {
  u32 which = 0, landmark = 0;
  const auto longest = [&](u32 matrix) { return start.matrices[matrix].bounds.longest_row; };
  for (u32 other = 1; other < kMatrixCount; other++) {
    if (longest(other) > longest(which)) which = other;
  }
  while (landmark < start.row_count && start.matrices[which].row_size(landmark) != longest(which)) {
    landmark++;
  }
  size_t tries = 0;
  for (size_t distance = 1; distance <= rows / kFewestTurns;) {
    if (start.first_row + landmark + distance >= rows) break;
    const Stretch next = stretch_at(blocks, start.first_row + landmark + distance);
    for (u32 row = next.first; row < next.block.row_count; row++, distance++) {
      if (next.block.matrices[which].row_size(row) != longest(which)) continue;
      if (tries++ == kMostTries || distance > rows / kFewestTurns) return 0;
      if (seems_to_repeat(blocks, rows, distance)) return distance;
    }
  }
  return 0;
}

// Of the inputs and of aux alike, those that all turns share are taken to come first.
ColumnMove move_after(const std::vector<RowBlock> &blocks, Range turn) {
  const u32 inputs = blocks.front().host_view().matrices[kMatrixA].bounds.input_count;
  ColumnMove move{0, inputs, inputs, 0, 0};
  for (size_t row = turn.begin; row < turn.end;) {
    const auto [one, next] = stretches_at(blocks, row, row + turn.size(), turn.end - row);
    for (u32 which = 0; which < kMatrixCount; which++) {
      TermSpan from = one.terms(which), to = next.terms(which);
      while (from.begin < from.end && to.begin < to.end) {
        const u32 before = one.block.matrices[which].columns[from.begin++];
        const u32 step = next.block.matrices[which].columns[to.begin++] - before;
        u32 &first = before < inputs ? move.first_input : move.first_aux;
        if (step == 0) first = greater(first, before + 1);
        if (step != 0) (before < inputs ? move.input_step : move.aux_step) = step;
      }
    }
    row += one.count;
  }
  return move;
}

}  // namespace

std::pair<size_t, ColumnMove> Period::origin_of(size_t row) const {
  const size_t length = first_turn.size(), earlier = divide_up(first_turn.begin, length);
  const size_t offset = row + earlier * length - first_turn.begin;
  const u32 turns = u32(offset / length - earlier);  // may be negative, and wraps as columns do
  ColumnMove whole = move;
  whole.input_step *= turns, whole.aux_step *= turns;
  return {first_turn.begin + offset % length, whole};
}

std::optional<Period> guess_period(const std::vector<RowBlock> &blocks) {
  const size_t rows = blocks.empty() ? 0 : blocks.back().rows().end;
  if (blocks.size() < kFewestTurns || rows < kFewestTurns) return {};
  const BlockView start = stretch_at(blocks, rows / 3).block;
  const size_t distance = shortest_distance(blocks, rows, start);
  if (distance == 0) return {};
  // As many short turns as the blocks that are stored anyway will hold, for fewer runs.
  const Stretch last = stretch_at(blocks, start.first_row + distance - 1);
  const size_t length = distance * (1 + (last.count - 1) / distance);
  if (start.first_row + 2 * length > rows) return {};
  const Range turn{start.first_row, start.first_row + length};
  return Period{turn, move_after(blocks, turn)};
}

}  // namespace g16
