// Constraints and packed witnesses as kernels read them.
#pragma once

#include <cstring>

#include "field/field.hpp"

namespace g16 {

// The host reads a caller's scalars where they lie, and those are aligned to 8 bytes only.
struct ScalarArray {
  const void *start;

  G16_INLINE Fr operator[](u32 index) const {
#ifdef __CUDA_ARCH__
    return static_cast<const Fr *>(start)[index];
#else
    Fr value;
    std::memcpy(&value, static_cast<const u8 *>(start) + index * sizeof(Fr), sizeof value);
    return value;
#endif
  }
};

enum Matrix : u32 { kMatrixA, kMatrixB, kMatrixC, kMatrixCount };

// Consecutive matrices: all three, or one.
struct Matrices {
  u32 begin = kMatrixA, end = kMatrixCount;

  static Matrices only(Matrix which) { return {which, which + 1}; }
};

struct TermSpan {
  u32 begin, end;
};

// From the columns of some rows to those of a repeat of them. The inputs and the aux variables from
// these columns on each move by a step of their own.
struct ColumnMove {
  u32 first_input, input_count, first_aux;
  u32 input_step, aux_step;

  G16_INLINE u32 of(u32 column) const {
    const bool is_moved_input = column - first_input < input_count - first_input;
    return column + (input_step & -u32(is_moved_input)) + (aux_step & -u32(column >= first_aux));
  }
};

// The arrays may be those of a mapped file, which another program can write over at any time. So
// each read is kept within the bounds that the arrays had when they were checked.
struct MatrixView {
  struct Bounds {
    u32 longest_row, last_id;
    u32 input_count, first_aux_column, aux_columns;
  };

  const u32 *row_ends, *columns;
  const void *ids;
  ScalarArray coefficients;
  u32 term_count;
  bool wide_ids;
  Bounds bounds;

  G16_INLINE TermSpan terms_of(u32 row) const {
    const u32 end = lesser(row_ends[row], term_count);
    const u32 begin = lesser(row == 0 ? 0 : row_ends[row - 1], end);
    return {begin, begin + lesser(end - begin, bounds.longest_row)};
  }

  G16_INLINE u32 row_size(u32 row) const {
    const TermSpan terms = terms_of(row);
    return terms.end - terms.begin;
  }

  G16_INLINE u32 column(u32 term, const ColumnMove &move = {}) const {
    const u32 moved = move.of(columns[term]);
    const bool is_aux = moved - bounds.first_aux_column < bounds.aux_columns;
    return is_aux || moved < bounds.input_count ? moved : 0;
  }

  G16_INLINE u32 stored_id(u32 term) const {
    return wide_ids ? static_cast<const u32 *>(ids)[term]
                    : static_cast<const std::uint16_t *>(ids)[term];
  }

  G16_INLINE u32 id(u32 term) const { return lesser(stored_id(term), bounds.last_id); }

  G16_INLINE Fr coefficient(u32 term) const { return coefficients[id(term)]; }

  G16_INLINE u32 row_of(u32 term, u32 row_count) const {
    u32 low = 0, high = row_count - 1;
    while (low < high) {
      const u32 middle = low + (high - low) / 2;
      if (row_ends[middle] <= term) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// A matrix's terms are cut into aligned chunks. A chunk is whole if it lies within one row.
constexpr u32 kChunkTerms = 16;

struct ChunkSpan {
  u32 begin, end;

  // May be empty, with `end` below `begin`.
  G16_INLINE static ChunkSpan within(u32 first_term, u32 end_term) {
    return {u32(divide_up(first_term, kChunkTerms)), end_term / kChunkTerms};
  }
};

struct BlockView {
  MatrixView matrices[kMatrixCount];
  u32 first_row, row_count;
  const u32 *whole_chunks;  // each is its number times kMatrixCount, plus its matrix
  u32 first_whole_chunk[kMatrixCount + 1];  // of each matrix, and then their count

  // Where the arrays stand for other rows than their own: see circuit/repeats.hpp.
  u32 skipped_rows;
  ColumnMove move;

  // With a prepared key, one is taken off a in the rows that look like (1 - x) x = 0, so that a and
  // b are both zero if x is. Any choice of rows gives the same proof, but stored keys rely on this.
  G16_INLINE bool is_shifted(u32 row) const {
    return matrices[kMatrixA].row_size(row) == 2 && matrices[kMatrixB].row_size(row) == 1 &&
           matrices[kMatrixC].row_size(row) == 0;
  }
};

struct WitnessView {
  ScalarArray inputs, other_values;
  const u64 *ones, *others;
  const u32 *others_before;  // for each word
  u32 input_count, aux_count, other_count;

  G16_INLINE static bool is_set(const u64 *bitmap, u32 aux) {
    return bitmap[aux / 64] >> aux % 64 & 1;
  }

  // For an aux value whose bit in `others` is set.
  G16_INLINE Fr other_value(u32 aux) const {
    const u64 earlier = others[aux / 64] & ((u64(1) << aux % 64) - 1);
    return other_values[others_before[aux / 64] + count_ones(earlier)];
  }
};

}  // namespace g16
