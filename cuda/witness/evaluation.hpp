// A circuit's values at a packed witness, on a device. kernels/evaluate_rows.hpp has the method.
// Everything but `require_satisfied` only queues its work, and what it reads must stay until then.
#pragma once

#include "witness/packed_witness.hpp"

namespace g16 {

// Fault slots in device memory.
struct WitnessFaults {
  u64 unreduced_value, unsatisfied_row;
};

void clear_faults(Device &device, WitnessFaults *faults);

// Checks that the values are below the modulus.
void check_values(Device &device, const Window &window, WitnessFaults *faults);

// Enough for any block of the circuit. Blocks may share it, since the queue runs in order.
size_t evaluation_scratch(const Constraints &circuit);

// Writes the block's rows of the vectors, and checks that a b = c.
void evaluate(Device &device, const BlockView &block, const WitnessView &witness, RowVectors out,
              WitnessFaults *faults, Arena scratch);

// For a plan with two vectors, which has to come back for a third. `out` is the block's own.
void evaluate_matrix(Device &device, const BlockView &block, const WitnessView &witness,
                     Matrix which, Fr *out, Arena scratch);

// Waits, and throws G16_ERROR_ASSIGNMENT or G16_ERROR_UNSATISFIED for the first fault. One that
// the host cannot confirm is G16_ERROR_DEVICE.
void require_satisfied(Device &device, const WitnessFaults *faults, const PackedWitness &witness);

// Writes 64 values for each of these words of the layout that Shape describes.
void expand_witness(Device &device, const WitnessView &witness, size_t first_word,
                    size_t word_count, Fr *values);

}  // namespace g16
