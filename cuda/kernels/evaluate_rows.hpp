// The value of each constraint at a packed witness.
//
// Most rows have a few terms, but half of the terms may lie in rows of hundreds. Whole chunks are
// summed first, a thread each, which leaves a row's thread its two ragged edges and a sixteenth of
// the rest.
#pragma once

#include "kernels/circuit_views.hpp"
#include "kernels/traits.hpp"

namespace g16 {

struct RowKernel : LightKernel {
  // A term is three loads that wait for each other, so many warps must be in flight.
  static constexpr u32 kBlocksPerProcessor = 4;
  static constexpr size_t kHostGrain = 1024;
};

struct RowSums {
  BlockView block;
  WitnessView witness;
  Fr *chunk_sums[kMatrixCount];

  G16_INLINE void add_term(Fr &sum, const MatrixView &matrix, u32 term) const {
    const u32 column = matrix.column(term, block.move), id = matrix.id(term);
    const u32 aux = column - witness.input_count;
    const bool is_input = column < witness.input_count;
    const bool is_one = is_input ? column == 0 : witness.is_set(witness.ones, aux);
    const bool is_other = is_input ? column != 0 : witness.is_set(witness.others, aux);
    if (!is_one && !is_other) return;
    Fr addend = matrix.coefficients[id];
    if (is_other) addend = addend * (is_input ? witness.inputs[column] : witness.other_value(aux));
    sum = sum + addend;
  }

  G16_INLINE Fr of_row(Matrix which, u32 row) const {
    const MatrixView &matrix = block.matrices[which];
    const auto [begin, end] = matrix.terms_of(row);
    const ChunkSpan whole = ChunkSpan::within(begin, end);
    Fr sum = Fr::zero();
    u32 skipped = 0;
    for (u32 chunk = whole.begin; chunk < whole.end; chunk++, skipped += kChunkTerms) {
      sum = sum + chunk_sums[which][chunk];
    }
    G16_NO_UNROLL
    for (u32 term = begin; term < end - skipped; term++) {
      add_term(sum, matrix, term / kChunkTerms < whole.begin ? term : term + skipped);
    }
    return sum;
  }
};

struct SumChunks : RowKernel {
  static constexpr const char *kName = "sum_chunks";
  static constexpr size_t kHostGrain = 256;
  RowSums sums;
  u32 first;  // in the block's list

  G16_INLINE void operator()(u32 index) const {
    const u32 listed = sums.block.whole_chunks[first + index];
    const u32 chunk = listed / kMatrixCount, which = listed % kMatrixCount;
    Fr sum = Fr::zero();
    G16_NO_UNROLL
    for (u32 step = 0; step < kChunkTerms; step++) {
      sums.add_term(sum, sums.block.matrices[which], chunk * kChunkTerms + step);
    }
    sums.chunk_sums[which][chunk] = sum;
  }
};

// The whole circuit's. The third may be null; it gets c, or for a prepared key b once more.
struct RowVectors {
  Fr *a, *b, *third;
  bool prepared;
};

// The row that goes to the fault slot is counted from the circuit's first.
struct EvaluateRows : RowKernel {
  static constexpr const char *kName = "evaluate_rows";
  RowSums sums;
  RowVectors out;
  u64 *fault;

  G16_INLINE void operator()(u32 index) const {
    const u32 row = sums.block.first_row + index, stored = sums.block.skipped_rows + index;
    const Fr left = sums.of_row(kMatrixA, stored);
    out.a[row] = out.prepared && sums.block.is_shifted(stored) ? left - Fr::one() : left;
    const Fr right = sums.of_row(kMatrixB, stored);
    out.b[row] = right;
    if (out.third && out.prepared) out.third[row] = right;
    const Fr product = left * right;
    if (out.third && !out.prepared) out.third[row] = product;
    if (!(sums.of_row(kMatrixC, stored) == product)) atomic_min(fault, row);
  }
};

struct EvaluateMatrix : RowKernel {
  static constexpr const char *kName = "evaluate_matrix";
  RowSums sums;
  Matrix which;
  Fr *out;  // for the block's first row

  G16_INLINE void operator()(u32 index) const {
    out[index] = sums.of_row(which, sums.block.skipped_rows + index);
  }
};

}  // namespace g16
