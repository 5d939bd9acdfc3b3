#include "prepare/columns.hpp"

#include <numeric>

namespace g16 {
namespace {

constexpr u32 kNoRun = ~u32(0);

// Collects terms until the device has a tile's worth, and sorts them by column.
class Collector {
 public:
  Collector(Tiler &tiler, const Points &rows, const Scalars *weights, Points &columns)
      : tiler_(tiler),
        rows_(rows),
        weights_(weights),
        columns_(columns),
        run_of_(columns.size(), kNoRun) {}

  // Rows come in order.
  void add(size_t row, size_t position, const Fr &coefficient) {
    if (rows_[row].is_infinity()) return;
    const bool is_full = run_of_term_.size() == tiler_.capacity() / 2;
    if (is_full || row - first_row_ >= tiler_.capacity()) flush();
    if (run_of_term_.empty()) first_row_ = row;
    if (run_of_[position] == kNoRun) {
      run_of_[position] = u32(positions_.size());
      positions_.push_back(u32(position));
    }
    run_of_term_.push_back(run_of_[position]);
    made_.picks.push_back(u32(row - first_row_));
    made_.scalars.push_back(coefficient);
  }

  void flush() {
    if (run_of_term_.empty()) return;
    if (weights_) {
      for_each_index(made_.scalars.size(), [&](size_t term) {
        made_.scalars[term] = made_.scalars[term] * (*weights_)[first_row_ + made_.picks[term]];
      });
    }
    made_.sums.resize(positions_.size());
    for_each_index(positions_.size(),
                   [&](size_t run) { made_.sums[run] = columns_[positions_[run]]; });
    sort_into_runs();
    tiler_.add_to_sums(&rows_[first_row_], made_.picks.back() + 1, made_);
    for_each_index(positions_.size(), [&](size_t run) {
      columns_[positions_[run]] = made_.sums[run];
      run_of_[positions_[run]] = kNoRun;
    });
    positions_.clear(), run_of_term_.clear(), made_.picks.clear(), made_.scalars.clear();
  }

 private:
  void sort_into_runs() {
    for (u32 run = 0; run < positions_.size(); run++) run_of_term_.push_back(run);
    std::vector<u32> &ends = made_.run_starts;
    ends.assign(positions_.size() + 1, 0);
    for (const u32 run : run_of_term_) ends[run]++;
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    made_.order.resize(run_of_term_.size()), made_.runs.resize(run_of_term_.size());
    // Each run fills from its end, which so becomes its start.
    for (u32 term = 0; term < run_of_term_.size(); term++) {
      const u32 place = --ends[run_of_term_[term]];
      made_.order[place] = term, made_.runs[place] = run_of_term_[term];
    }
  }

  Tiler &tiler_;
  const Points &rows_;
  const Scalars *const weights_;
  Points &columns_;
  std::vector<u32> run_of_, positions_, run_of_term_;
  size_t first_row_ = 0;
  Tiler::Combination made_;
};

}  // namespace

void add_rows_to_columns(Tiler &tiler, const Constraints &circuit, Matrix which, const Points &rows,
                         const Scalars *weights_or_null, Points &columns) {
  Collector collector(tiler, rows, weights_or_null, columns);
  for (const RowBlock &block : circuit.blocks()) {
    const BlockView view = block.host_view();
    const MatrixView &matrix = view.matrices[which];
    for (u32 row = 0; row < view.row_count; row++) {
      for (auto [term, end] = matrix.terms_of(row); term < end; term++) {
        collector.add(view.first_row + row,
                      position_of(circuit.shape().inputs, matrix.column(term)),
                      matrix.coefficient(term));
      }
    }
  }
  collector.flush();
}

}  // namespace g16
