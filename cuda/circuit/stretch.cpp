#include "circuit/stretch.hpp"

#include <algorithm>

namespace g16 {
namespace {

// The same number of terms in two matrices.
struct TermPairs {
  const MatrixView &original, &repeat;
  u32 first_original, first_repeat, count;
};

bool have_equal_rows(const TermPairs &terms, u32 original_row, u32 repeat_row, size_t rows) {
  const u32 *const original = terms.original.row_ends + original_row;
  const u32 *const repeat = terms.repeat.row_ends + repeat_row;
  const u32 gap = terms.first_repeat - terms.first_original;
  u32 difference = 0;
  for (size_t row = 0; row < rows; row++) difference |= (original[row] + gap) ^ repeat[row];
  return difference == 0;
}

// Widens `aux` to hold those of the repeat. No branch of the loop depends on a term.
bool have_equal_columns(const TermPairs &terms, const ColumnMove move, Range &aux) {
  const u32 *const original = terms.original.columns + terms.first_original;
  const u32 *const repeat = terms.repeat.columns + terms.first_repeat;
  const MatrixView::Bounds bounds = terms.repeat.bounds;
  u32 difference = 0, lowest = ~u32(0), highest = 0;
  for (size_t term = 0; term < terms.count; term++) {
    const u32 column = repeat[term];
    difference |= move.of(original[term]) ^ column;
    lowest = lesser(lowest, column - bounds.input_count);  // an input wraps around
    highest = greater(highest, column);
  }
  if (highest < bounds.input_count) return difference == 0;
  aux = aux.united({lowest, highest - bounds.input_count + 1});
  return difference == 0 && highest < bounds.first_aux_column + bounds.aux_columns;
}

// Each block numbers its coefficients in its own way, so pairs of ids that agree are remembered.
template <class Id>
bool have_equal_coefficients(const TermPairs &terms) {
  const auto *const original = static_cast<const Id *>(terms.original.ids) + terms.first_original;
  const auto *const repeat = static_cast<const Id *>(terms.repeat.ids) + terms.first_repeat;
  std::array<u64, 4096> agreed;
  agreed.fill(~u64(0));
  for (size_t term = 0; term < terms.count; term++) {
    const u32 id = original[term], other = repeat[term];
    const u64 pair = u64(id) << 32 | other;
    if (agreed[id % agreed.size()] == pair) continue;
    if (id > terms.original.bounds.last_id || other > terms.repeat.bounds.last_id ||
        !(terms.original.coefficients[id] == terms.repeat.coefficients[other])) {
      return false;
    }
    agreed[id % agreed.size()] = pair;
  }
  return true;
}

// A repeat whose ids have another width is stored.
bool have_equal_coefficients(const TermPairs &terms) {
  if (terms.original.wide_ids != terms.repeat.wide_ids) return false;
  return terms.repeat.wide_ids ? have_equal_coefficients<u32>(terms)
                               : have_equal_coefficients<std::uint16_t>(terms);
}

}  // namespace

Stretch stretch_at(const std::vector<RowBlock> &blocks, size_t row) {
  const auto block = std::partition_point(
      blocks.begin(), blocks.end(), [&](const RowBlock &each) { return each.rows().end <= row; });
  const Range rows = block->rows();
  return {size_t(block - blocks.begin()), block->host_view(), u32(row - rows.begin),
          u32(rows.end - row)};
}

std::pair<Stretch, Stretch> stretches_at(const std::vector<RowBlock> &blocks, size_t row,
                                         size_t other_row, size_t most) {
  Stretch one = stretch_at(blocks, row), other = stretch_at(blocks, other_row);
  one.count = other.count = u32(std::min<size_t>({one.count, other.count, most}));
  return {one, other};
}

std::optional<Range> aux_if_repeated(const Stretch &original, const Stretch &repeat,
                                     const ColumnMove &move) {
  Range aux{};
  for (u32 which = 0; which < kMatrixCount; which++) {
    const TermSpan from = original.terms(which), to = repeat.terms(which);
    const TermPairs terms{original.block.matrices[which], repeat.block.matrices[which], from.begin,
                          to.begin, to.end - to.begin};
    if (from.end - from.begin != terms.count ||
        !have_equal_rows(terms, original.first, repeat.first, repeat.count) ||
        !have_equal_columns(terms, move, aux) || !have_equal_coefficients(terms)) {
      return {};
    }
  }
  return aux;
}

}  // namespace g16
