#include "circuit/repeats.hpp"

#include <utility>

#include "circuit/period.hpp"
#include "circuit/stretch.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace {

// A run costs a pass over all long rows of its block, which a far smaller block is not worth.
constexpr size_t kMostLenderRatio = 16;

using BorrowedRuns = std::vector<std::pair<size_t, Run>>;  // each with the number of its block

// None unless the whole block repeats the period's first turn.
BorrowedRuns borrow(const std::vector<RowBlock> &blocks, size_t number, const Period &period) {
  const Range rows = blocks[number].rows(), first_turn = period.first_turn;
  BorrowedRuns runs;
  if (rows.begin < first_turn.end && rows.end > first_turn.begin) return runs;
  for (size_t row = rows.begin; row < rows.end;) {
    const auto [like, move] = period.origin_of(row);
    const auto [original, repeat] =
        stretches_at(blocks, like, row, lesser(first_turn.end - like, rows.end - row));
    if (original.block.row_count > kMostLenderRatio * rows.size()) return {};
    const std::optional<Range> aux = aux_if_repeated(original, repeat, move);
    if (!aux) return {};
    runs.push_back({original.number, {u32(row), repeat.count, original.first, move, *aux}});
    row += repeat.count;
  }
  return runs;
}

// Runs that were only cut by the end of a block that is left out are joined again.
void append(std::vector<Run> &runs, const Run &next) {
  const auto leads_on = [&](const Run &run) {
    return run.first_row + run.row_count == next.first_row &&
           run.skipped_rows + run.row_count == next.skipped_rows;
  };
  if (runs.empty() || !leads_on(runs.back())) return runs.push_back(next);
  runs.back().row_count += next.row_count;
  runs.back().aux = runs.back().aux.united(next.aux);
}

}  // namespace

BlockView Run::view(BlockView stored) const {
  stored.first_row = first_row, stored.row_count = row_count;
  stored.skipped_rows = skipped_rows, stored.move = move;
  for (MatrixView &matrix : stored.matrices) {
    matrix.bounds.first_aux_column = matrix.bounds.input_count + u32(aux.begin);
    matrix.bounds.aux_columns = u32(aux.size());
  }
  return stored;
}

std::vector<StoredBlock> store_without_repeats(const std::vector<RowBlock> &blocks, size_t aux) {
  std::vector<BorrowedRuns> borrowed(blocks.size());
  if (const std::optional<Period> period = guess_period(blocks)) {
    parallel_for(blocks.size(),
                 [&](size_t number) { borrowed[number] = borrow(blocks, number, *period); });
  }
  std::vector<std::vector<Run>> runs(blocks.size());
  for (size_t number = 0; number < blocks.size(); number++) {
    for (const auto &[lender, run] : borrowed[number]) append(runs[lender], run);
    if (!borrowed[number].empty()) continue;
    const Range rows = blocks[number].rows();
    runs[number].push_back(
        {u32(rows.begin), u32(rows.size()), 0, {}, blocks[number].window().bits(aux)});
  }
  std::vector<StoredBlock> stored;
  for (size_t number = 0, end = 0; number < blocks.size(); number++) {
    if (runs[number].empty()) continue;
    const size_t begin = std::exchange(end, end + blocks[number].device_bytes());
    stored.push_back({&blocks[number], {begin, end}, std::move(runs[number])});
  }
  return stored;
}

}  // namespace g16
