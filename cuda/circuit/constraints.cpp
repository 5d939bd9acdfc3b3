#include "circuit/constraints.hpp"

#include <optional>

#include "circuit/density_check.hpp"
#include "support/thread_pool.hpp"

namespace g16 {
namespace {

void check_variable_counts(const g16_constraints &given) {
  constexpr size_t kMostVariables = Shape::kMostPoints - 1;
  if (given.input_count == 0) {
    throw Error(G16_ERROR_CIRCUIT, "the circuit has no inputs, not even the constant one");
  }
  if (given.input_count > kMostVariables || given.aux_count > kMostVariables - given.input_count) {
    throw Error(G16_ERROR_CIRCUIT, "the circuit has ", given.input_count, " inputs and ",
                given.aux_count, " aux values; the limit is ", kMostVariables, " in all");
  }
}

// Where each block begins, and then the number of rows.
std::vector<size_t> first_rows_of(const g16_constraints &given) {
  require_array(G16_ERROR_CIRCUIT, given.blocks, given.block_count, "the array of blocks");
  std::vector<size_t> first_rows{0};
  for (size_t number = 0; number < given.block_count; number++) {
    const size_t rows = given.blocks[number].row_count;
    if (rows > Shape::kMostPoints - first_rows.back()) {
      throw Error(G16_ERROR_CIRCUIT, "block ", number, " has ", rows, " rows after ",
                  first_rows.back(), "; the limit is ", Shape::kMostPoints, " in all");
    }
    first_rows.push_back(first_rows.back() + rows);
  }
  return first_rows;
}

std::vector<RowBlock> checked_blocks(const g16_constraints &given,
                                     const std::vector<size_t> &first_rows) {
  DensityCheck densities(given);
  std::vector<std::optional<RowBlock>> made(given.block_count);
  std::vector<std::optional<Error>> faults(given.block_count);
  parallel_for(given.block_count, [&](size_t number) {
    try {
      densities.note_terms(made[number].emplace(given.blocks[number], number, first_rows[number],
                                                given.input_count, given.aux_count));
    } catch (const Error &error) {
      faults[number] = error;
    }
  });
  std::vector<RowBlock> blocks;
  for (size_t number = 0; number < given.block_count; number++) {
    if (faults[number]) throw *faults[number];
    blocks.push_back(std::move(*made[number]));
  }
  densities.finish();
  return blocks;
}

Shape shape_of(const g16_constraints &given, size_t rows) {
  size_t domain = 1;
  while (domain < rows) domain *= 2;
  const size_t in_a = given.input_count + given.a_aux.set_bits;
  const size_t in_b = given.b_input.set_bits + given.b_aux.set_bits;
  return {given.input_count, {domain - 1, given.aux_count, in_a, in_b, in_b}};
}

u64 digest_of(const RowBlock &block) {
  const BlockView view = block.host_view();
  std::vector<u64> of_coefficient(block.coefficient_count());
  for (u32 id = 0; id < of_coefficient.size(); id++) {
    of_coefficient[id] = absorb(0, view.matrices[kMatrixA].coefficients[id]);
  }
  u64 sum = 0;
  for (u32 row = 0; row < view.row_count; row++) {
    const u64 place = u64(view.first_row + row) << 34;
    if (view.is_shifted(row)) sum += stir(stir(~place));
    for (const Matrix which : {kMatrixB, kMatrixC}) {
      const MatrixView &matrix = view.matrices[which];
      for (auto [term, end] = matrix.terms_of(row); term < end; term++) {
        const u64 where = place | u64(which) << 32 | matrix.column(term);
        sum += stir(stir(where) ^ of_coefficient[matrix.id(term)]);
      }
    }
  }
  return sum;
}

}  // namespace

Constraints::Constraints(const g16_constraints &given)
    : a_aux_(given.a_aux), b_input_(given.b_input), b_aux_(given.b_aux) {
  check_variable_counts(given);
  const std::vector<size_t> first_rows = first_rows_of(given);
  blocks_ = checked_blocks(given, first_rows);
  stored_ = store_without_repeats(blocks_, given.aux_count);
  rows_ = first_rows.back();
  shape_ = shape_of(given, rows_);
}

u64 Constraints::digest() const {
  std::call_once(digested_, [&] {
    std::atomic<u64> sum{0};
    parallel_for(blocks_.size(), [&](size_t number) { sum += digest_of(blocks_[number]); });
    digest_ = sum;
  });
  return digest_;
}

size_t Constraints::largest_block_bytes() const {
  size_t largest = 0;
  for (const RowBlock &block : blocks_) largest = greater(largest, block.device_bytes());
  return largest;
}

void Constraints::require_fit(const Shape &params) const {
  const auto require = [](size_t ours, size_t theirs, const char *what) {
    if (ours == theirs) return;
    throw Error(G16_ERROR_CIRCUIT, "the circuit has ", ours, " ", what,
                ", and the parameters are for ", theirs);
  };
  require(shape_.inputs, params.inputs, "inputs");
  require(shape_.aux(), params.aux(), "aux values");
  if (rows_ > params.domain()) {
    throw Error(G16_ERROR_CIRCUIT, "the circuit has ", rows_,
                " constraints, and the parameters are for at most ", params.domain());
  }
  require(shape_.points[kA], params.points[kA], "variables in A");
  require(shape_.points[kB1], params.points[kB1], "variables in B");
}

std::string Constraints::name_of_column(size_t column) const {
  return column < shape_.inputs ? "inputs[" + std::to_string(column) + "]"
                                : "aux[" + std::to_string(column - shape_.inputs) + "]";
}

}  // namespace g16
