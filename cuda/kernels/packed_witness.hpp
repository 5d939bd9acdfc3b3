// Checks a packed witness, and unpacks it.
#pragma once

#include "kernels/circuit_views.hpp"
#include "kernels/traits.hpp"

namespace g16 {

// The indices are the inputs, and then the other values.
struct CheckPackedValues : LightKernel {
  static constexpr const char *kName = "check_packed_values";
  WitnessView witness;
  u64 *fault;

  G16_INLINE void operator()(u32 index) const {
    const Fr value = index < witness.input_count
                         ? witness.inputs[index]
                         : witness.other_values[index - witness.input_count];
    if (!value.is_reduced()) atomic_min(fault, index);
  }
};

// Writes values as Shape lays them out, with zeros wherever a word is not full.
struct ExpandWitness : LightKernel {
  static constexpr const char *kName = "expand_witness";
  WitnessView witness;
  u32 first_position;
  Fr *values;

  G16_INLINE void operator()(u32 index) const { values[index] = value_at(first_position + index); }

 private:
  G16_INLINE Fr value_at(u32 position) const {
    if (position < witness.input_count) return witness.inputs[position];
    const u32 first_aux = u32(round_up(witness.input_count, 64)), aux = position - first_aux;
    if (position < first_aux || aux >= witness.aux_count) return Fr::zero();
    if (witness.is_set(witness.others, aux)) return witness.other_value(aux);
    return witness.is_set(witness.ones, aux) ? Fr::one() : Fr::zero();
  }
};

}  // namespace g16
