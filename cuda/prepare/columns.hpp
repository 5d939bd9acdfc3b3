#pragma once

#include "circuit/constraints.hpp"
#include "prepare/tiler.hpp"

namespace g16 {

// The transposed product: adds each term of a matrix, times its row's point, to its column's point.
// If there are weights, each row's point counts that many times.
void add_rows_to_columns(Tiler &tiler, const Constraints &circuit, Matrix which, const Points &rows,
                         const Scalars *weights_or_null, Points &columns);

}  // namespace g16
