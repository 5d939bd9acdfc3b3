#include "witness/evaluation.hpp"

namespace g16 {
namespace {

size_t chunk_count(const MatrixView &matrix) { return matrix.term_count / kChunkTerms; }

// Queues the sums of the block's whole chunks.
RowSums sum_chunks(Device &device, const BlockView &block, const WitnessView &witness,
                   Matrices wanted, Arena scratch) {
  RowSums sums{block, witness, {}};
  for (u32 which = 0; which < kMatrixCount; which++) {
    sums.chunk_sums[which] = scratch.take<Fr>(chunk_count(block.matrices[which]));
  }
  const u32 first = block.first_whole_chunk[wanted.begin];
  device.run(SumChunks{{}, sums, first}, block.first_whole_chunk[wanted.end] - first);
  return sums;
}

bool fails_on_host(const PackedWitness &witness, u64 row) {
  for (const RowBlock &block : witness.circuit().blocks()) {
    const RowSums sums{block.host_view(), witness.host_window().view, {}};
    const u64 index = row - sums.block.first_row;
    if (index >= sums.block.row_count) continue;
    Fr sides[kMatrixCount] = {};
    for (u32 which = 0; which < kMatrixCount; which++) {
      const MatrixView &matrix = sums.block.matrices[which];
      for (auto [term, end] = matrix.terms_of(u32(index)); term < end; term++) {
        sums.add_term(sides[which], matrix, term);
      }
    }
    return !(sides[kMatrixA] * sides[kMatrixB] == sides[kMatrixC]);
  }
  return false;
}

Error unconfirmed(const std::string &finding) {
  return Error(G16_ERROR_DEVICE, finding, "; the device or its memory may be faulty");
}

}  // namespace

void clear_faults(Device &device, WitnessFaults *faults) {
  device.fill(faults, u8(kNoFault), sizeof *faults);
}

void check_values(Device &device, const Window &window, WitnessFaults *faults) {
  WitnessView listed = window.view;
  listed.other_values.start = reinterpret_cast<const void *>(
      reinterpret_cast<uintptr_t>(listed.other_values.start) + window.others.begin * sizeof(Fr));
  device.run(CheckPackedValues{{}, listed, &faults->unreduced_value},
             listed.input_count + window.others.size());
}

size_t evaluation_scratch(const Constraints &circuit) {
  size_t most = 0;
  for (const RowBlock &block : circuit.blocks()) {
    size_t bytes = 0;
    const BlockView view = block.host_view();
    for (const MatrixView &matrix : view.matrices) {
      bytes += Arena::footprint(chunk_count(matrix) * sizeof(Fr));
    }
    most = greater(most, bytes);
  }
  return most;
}

void evaluate(Device &device, const BlockView &block, const WitnessView &witness, RowVectors out,
              WitnessFaults *faults, Arena scratch) {
  const RowSums sums = sum_chunks(device, block, witness, {}, scratch);
  device.run(EvaluateRows{{}, sums, out, &faults->unsatisfied_row}, block.row_count);
}

void evaluate_matrix(Device &device, const BlockView &block, const WitnessView &witness,
                     Matrix which, Fr *out, Arena scratch) {
  const RowSums sums = sum_chunks(device, block, witness, Matrices::only(which), scratch);
  device.run(EvaluateMatrix{{}, sums, which, out}, block.row_count);
}

void require_satisfied(Device &device, const WitnessFaults *faults, const PackedWitness &witness) {
  const WitnessFaults found = device.read(faults);
  if (found.unreduced_value != kNoFault) {
    const std::optional<std::string> name = witness.first_unreduced();
    if (!name) throw unconfirmed("a value is out of range on the device, but not on the host");
    throw Error(G16_ERROR_ASSIGNMENT, *name, " is not below the modulus");
  }
  if (found.unsatisfied_row != kNoFault) {
    if (!fails_on_host(witness, found.unsatisfied_row)) {
      throw unconfirmed("constraint " + std::to_string(found.unsatisfied_row) +
                        " fails on the device, but the host finds that it holds");
    }
    throw Error(G16_ERROR_UNSATISFIED, "the witness does not satisfy constraint ",
                found.unsatisfied_row);
  }
}

void expand_witness(Device &device, const WitnessView &witness, size_t first_word,
                    size_t word_count, Fr *values) {
  device.run(ExpandWitness{{}, witness, u32(first_word * 64), values}, word_count * 64);
}

}  // namespace g16
