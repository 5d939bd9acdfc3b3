#include "circuit/row_block.hpp"

#include "support/thread_pool.hpp"

namespace g16 {
namespace {

constexpr size_t kMostNarrowIds = size_t(1) << 16;
constexpr size_t kMostCount = ~u32(0);

template <class T>
T greatest(const void *values, size_t count) {
  T most = 0;
  for (size_t at = 0; at < count; at++) most = greater(most, static_cast<const T *>(values)[at]);
  return most;
}

}  // namespace

RowBlock::RowBlock(const g16_row_block &given, size_t number, size_t first_row, size_t inputs,
                   size_t aux)
    : number_(number), coefficient_count_(given.coefficient_count) {
  view_.first_row = u32(first_row);
  view_.row_count = u32(given.row_count);
  check_coefficients(given.coefficients);
  const g16_matrix *matrices[] = {&given.a, &given.b, &given.c};
  for (const Matrix which : {kMatrixA, kMatrixB, kMatrixC}) {
    take_matrix(which, *matrices[which], given.coefficients);
    scan_rows(which);
    view_.first_whole_chunk[which + 1] = u32(whole_chunks_.size());
    scan_terms(which, inputs, aux);
  }
  whole_chunks_.shrink_to_fit();
}

void RowBlock::check_coefficients(const g16_scalar *coefficients) const {
  if (coefficient_count_ > kMostCount) {
    throw Error(G16_ERROR_CIRCUIT, name(), " has ", coefficient_count_,
                " coefficients; the limit is ", kMostCount);
  }
  require_array(G16_ERROR_CIRCUIT, coefficients, coefficient_count_, name(), ": coefficients");
  for (u32 id = 0; id < coefficient_count_; id++) {
    if (ScalarArray{coefficients}[id].is_reduced()) continue;
    throw Error(G16_ERROR_CIRCUIT, name(), ": coefficient ", id, " is not below the modulus");
  }
}

void RowBlock::take_matrix(Matrix which, const g16_matrix &given, const g16_scalar *coefficients) {
  const size_t terms = given.term_count;
  const bool wide_ids = coefficient_count_ > kMostNarrowIds;
  if (terms > kMostCount) {
    throw Error(G16_ERROR_CIRCUIT, name(), " has ", terms, " terms in ", "ABC"[which],
                "; the limit is ", kMostCount);
  }
  const auto require = [&](const auto *array, size_t count, const char *field) {
    require_array(G16_ERROR_CIRCUIT, array, count, name(), ": ", "abc"[which], ".", field);
  };
  require(given.row_ends, view_.row_count, "row_ends");
  require(given.columns, terms, "columns");
  if (wide_ids) {
    require(static_cast<const u32 *>(given.coefficient_ids), terms, "coefficient_ids");
  } else {
    require(static_cast<const std::uint16_t *>(given.coefficient_ids), terms, "coefficient_ids");
  }
  view_.matrices[which] = {given.row_ends,
                           given.columns,
                           given.coefficient_ids,
                           {coefficients},
                           u32(terms),
                           wide_ids,
                           {}};
}

// Checks where the rows end, and lists their whole chunks.
void RowBlock::scan_rows(Matrix which) {
  const MatrixView matrix = view_.matrices[which];
  u32 begin = 0, longest = 0;
  for (u32 row = 0; row < view_.row_count; row++) {
    const u32 end = matrix.row_ends[row];
    if (end < begin)
      throw refusal_of_row(which, row, "begins at term ", begin, " and ends at ", end);
    if (end > matrix.term_count) {
      throw refusal_of_row(which, row, "ends at term ", end, " of ", matrix.term_count);
    }
    const ChunkSpan whole = ChunkSpan::within(begin, end);
    for (u32 chunk = whole.begin; chunk < whole.end; chunk++) {
      whole_chunks_.push_back(chunk * kMatrixCount + which);
    }
    longest = greater(longest, end - begin), begin = end;
  }
  view_.matrices[which].bounds.longest_row = longest;
  if (begin != matrix.term_count) {
    throw Error(G16_ERROR_CIRCUIT, name(), " has ", matrix.term_count, " terms in ", "ABC"[which],
                ", and its rows end at term ", begin);
  }
}

// Checks the terms, and widens the window to hold them. No branch of the loop depends on one.
void RowBlock::scan_terms(Matrix which, size_t inputs, size_t aux) {
  const MatrixView matrix = view_.matrices[which];
  const size_t variables = inputs + aux;
  u32 lowest_aux = ~u32(0), highest = 0;
  for (size_t term = 0; term < matrix.term_count; term++) {
    const u32 column = matrix.columns[term];
    lowest_aux = lesser(lowest_aux, column - u32(inputs));  // an input wraps around
    highest = greater(highest, column);
  }
  const u32 highest_id = matrix.wide_ids ? greatest<u32>(matrix.ids, matrix.term_count)
                                         : greatest<std::uint16_t>(matrix.ids, matrix.term_count);
  if (matrix.term_count > 0 && (highest >= variables || highest_id >= coefficient_count_)) {
    throw first_bad_term(which, variables);
  }
  MatrixView::Bounds &bounds = view_.matrices[which].bounds;
  bounds.last_id = highest_id, bounds.input_count = u32(inputs);
  if (highest < inputs) return;
  bounds.first_aux_column = u32(inputs) + lowest_aux;
  bounds.aux_columns = highest - bounds.first_aux_column + 1;
  window_ = window_.united({lowest_aux / 64, (highest - inputs) / 64 + 1});
}

Error RowBlock::first_bad_term(Matrix which, size_t variables) const {
  const MatrixView &matrix = view_.matrices[which];
  for (u32 term = 0; term < matrix.term_count; term++) {
    if (const u32 column = matrix.columns[term]; column >= variables) {
      return refusal_of_term(which, term, "names column ", column, " of ", variables);
    }
    if (const u32 id = matrix.stored_id(term); id >= coefficient_count_) {
      return refusal_of_term(which, term, "names coefficient ", id, " of ", coefficient_count_);
    }
  }
  return change();
}

BlockView RowBlock::host_view() const {
  BlockView view = view_;
  view.whole_chunks = whole_chunks_.data();
  return view;
}

BlockView RowBlock::relocated(ArrayBundle &bundle, Matrices wanted) const {
  BlockView view = host_view();
  ScalarArray coefficients = view.matrices[kMatrixA].coefficients;
  bundle.relocate(coefficients.start, coefficient_count_ * sizeof(Fr));
  bundle.relocate(view.whole_chunks, whole_chunks_.size() * sizeof(u32));
  for (u32 which = wanted.begin; which < wanted.end; which++) {
    MatrixView &matrix = view.matrices[which];
    matrix.coefficients = coefficients;
    bundle.relocate(matrix.row_ends, view.row_count * sizeof(u32));
    bundle.relocate(matrix.columns, matrix.term_count * sizeof(u32));
    bundle.relocate(matrix.ids,
                    matrix.term_count * (matrix.wide_ids ? sizeof(u32) : sizeof(std::uint16_t)));
  }
  return view;
}

size_t RowBlock::device_bytes(Matrices wanted) const {
  ArrayBundle counted;
  relocated(counted, wanted);
  return counted.bytes();
}

void RowBlock::write_image(u8 *image) const {
  constexpr size_t kPart = 2 << 20;
  ArrayBundle bundle;
  relocated(bundle, {});
  parallel_for(divide_up(bundle.bytes(), kPart), [&](size_t part) {
    bundle.read(image + part * kPart, part * kPart, lesser(kPart, bundle.bytes() - part * kPart));
  });
}

BlockView RowBlock::upload(Device &device, Arena memory, Matrices wanted, const u8 *image) const {
  u8 *const target = memory.take<u8>(device_bytes(wanted));
  ArrayBundle bundle(target);
  const BlockView view = relocated(bundle, wanted);
  if (!image) return bundle.upload(device), view;
  const size_t common = device_bytes({kMatrixA, kMatrixA});
  const size_t skipped = device_bytes({kMatrixA, wanted.begin}) - common;
  const size_t head = skipped > 0 ? common : 0;
  device.upload(target, image, head);
  device.upload(target + head, image + head + skipped, bundle.bytes() - head);
  return view;
}

}  // namespace g16
