#include "circuit/density_check.hpp"

#include "circuit/bit_gatherer.hpp"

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
  const ScalarArray coefficients = block.host_view().matrices[kMatrixA].coefficients;
  bool has_zero = false;
  for (u32 id = 0; id < block.coefficient_count(); id++) has_zero |= coefficients[id].is_zero();
  for (const Matrix which : {kMatrixA, kMatrixB}) note_matrix(block, which, has_zero);
}

void DensityCheck::note_matrix(const RowBlock &block, Matrix which, bool has_zero) {
  const MatrixView matrix = block.host_view().matrices[which];
  const auto note = [&](u32 word, u64 bits) { note_word(block, which, word, bits); };
  BitGatherer used(note);
  const u32 inputs = matrix.bounds.input_count;
  const u32 *const columns = matrix.columns;
  for (u32 term = 0, count = matrix.term_count; term < count; term++) {
    if (has_zero && matrix.coefficient(term).is_zero()) continue;
    used.add(position_of(inputs, columns[term]));
  }
  used.flush();
}

void DensityCheck::note_word(const RowBlock &block, Matrix which, size_t word, u64 bits) {
  const bool is_aux = word >= all_inputs_.size();
  Group &group = groups_[which][is_aux];
  const size_t index = is_aux ? word - all_inputs_.size() : word;
  if (index >= group.seen.size() || bits & ~group.dense.word(index)) {
    throw first_stray_term(block, which);
  }
  // Looking first keeps the threads from fighting over the words of busy variables.
  if (bits & ~__atomic_load_n(&group.seen[index], __ATOMIC_RELAXED)) {
    __atomic_fetch_or(&group.seen[index], bits, __ATOMIC_RELAXED);
  }
}

Error DensityCheck::first_stray_term(const RowBlock &block, Matrix which) const {
  const MatrixView matrix = block.host_view().matrices[which];
  for (u32 term = 0; term < matrix.term_count; term++) {
    const u32 column = matrix.column(term), inputs = matrix.bounds.input_count;
    const Group &group = groups_[which][column >= inputs];
    const u32 index = column >= inputs ? column - inputs : column;
    if (WitnessView::is_set(group.dense.words, index) || matrix.coefficient(term).is_zero())
      continue;
    return block.refusal_of_term(which, term, "uses ", group.variable_name, "[", index,
                                 "], whose bit in ", group.density_name, " is clear");
  }
  return block.change();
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
