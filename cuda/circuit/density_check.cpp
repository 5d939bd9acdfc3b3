#include "circuit/density_check.hpp"

namespace g16 {

DensityCheck::DensityCheck(const g16_constraints &given) {
  const size_t inputs = given.input_count, aux = given.aux_count;
  groups_[kMatrixA][1] = group_of(given.a_aux, aux, "a_aux", "aux");
  groups_[kMatrixB][0] = group_of(given.b_input, inputs, "b_input", "inputs");
  groups_[kMatrixB][1] = group_of(given.b_aux, aux, "b_aux", "aux");
  all_inputs_.assign(divide_up(inputs, 64), ~u64(0));
  groups_[kMatrixA][0] = group_of({all_inputs_.data(), inputs, inputs}, inputs, nullptr, "inputs");
}

DensityCheck::Group DensityCheck::group_of(const g16_density &density, size_t variables,
                                           const char *density_name, const char *variable_name) {
  if (density.bit_length != variables) {
    throw Error(G16_ERROR_CIRCUIT, density_name, " has ", density.bit_length, " bits for ",
                variables, " variables");
  }
  require_array(G16_ERROR_CIRCUIT, density.words, variables, density_name);
  const HostBitmap dense{density.words, variables};
  size_t counted = 0;
  for (size_t word = 0; word < dense.word_count(); word++) counted += count_ones(dense.word(word));
  if (counted != density.set_bits) {
    throw Error(G16_ERROR_CIRCUIT, density_name, " has ", counted,
                " bits set, but is said to have ", density.set_bits);
  }
  return {density_name, variable_name, dense, std::vector<u64>(dense.word_count())};
}

void DensityCheck::note_terms(const RowBlock &block) {
  const BlockView view = block.host_view();
  const u32 inputs = u32(groups_[kMatrixA][0].dense.bit_length);
  for (const Matrix which : {kMatrixA, kMatrixB}) {
    const MatrixView matrix = view.matrices[which];
    for (u32 term = 0; term < matrix.term_count; term++) {
      const u32 column = matrix.column(term);
      const bool is_aux = column >= inputs;
      Group &group = groups_[which][is_aux];
      const u32 index = is_aux ? column - inputs : column;
      const u64 bit = u64(1) << index % 64;
      u64 *seen = &group.seen[index / 64];
      // Looking first keeps the threads from fighting over the words of busy variables.
      if (__atomic_load_n(seen, __ATOMIC_RELAXED) & bit) continue;
      if (matrix.coefficient(term).is_zero()) continue;
      if (!(group.dense.words[index / 64] & bit)) {
        throw block.refusal_of_term(which, term, "uses ", group.variable_name, "[", index,
                                    "], whose bit in ", group.density_name, " is clear");
      }
      __atomic_fetch_or(seen, bit, __ATOMIC_RELAXED);
    }
  }
}

void DensityCheck::finish() const {
  for (const Matrix which : {kMatrixA, kMatrixB}) {
    for (const Group &group : groups_[which]) {
      for (size_t word = 0; word < group.seen.size(); word++) {
        const u64 unseen = group.dense.word(word) & ~group.seen[word];
        if (unseen == 0) continue;
        throw Error(G16_ERROR_CIRCUIT, group.variable_name, "[", HostBitmap::first_of(word, unseen),
                    "] has no term in ", "AB"[which],
                    group.density_name
                        ? std::string(", but its bit is set in ") + group.density_name
                        : "; the circuit must end with a row for each input");
      }
    }
  }
}

}  // namespace g16
