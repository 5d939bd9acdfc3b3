#include "witness/host_assignment.hpp"

#include "device/backend.hpp"
#include "witness/evaluation.hpp"

namespace g16 {
namespace {

const g16_scalar *as_scalars(const Fr *values) {
  return reinterpret_cast<const g16_scalar *>(values);
}

}  // namespace

HostAssignment::HostAssignment(const PackedWitness &witness) {
  const Constraints &circuit = witness.circuit();
  // A device of our own needs no lease of the shared one.
  const std::unique_ptr<Device> cpu = cpu_backend().open(0);
  const Shape &shape = circuit.shape();
  const size_t rows = circuit.rows(), positions = shape.witness_words() * 64;
  const size_t bytes = 3 * Arena::footprint(rows * sizeof(Fr)) + positions * sizeof(Fr);
  memory_ = cpu->allocate(bytes);
  Arena arena(memory_.get(), bytes);
  Fr *a = arena.take<Fr>(rows), *b = arena.take<Fr>(rows), *c = arena.take<Fr>(rows);
  Fr *values = arena.take<Fr>(positions);

  const size_t scratch_bytes = evaluation_scratch(circuit) + Arena::kAlignment;
  const Block scratch_memory = cpu->allocate(scratch_bytes);
  Arena scratch(scratch_memory.get(), scratch_bytes);
  WitnessFaults *faults = scratch.take<WitnessFaults>(1);
  const WitnessView view = witness.host_window().view;
  clear_faults(*cpu, faults);
  check_values(*cpu, witness.host_window(), faults);
  for (const RowBlock &block : circuit.blocks()) {
    evaluate(*cpu, block.host_view(), view, {a, b, c, false}, faults, scratch);
    require_satisfied(*cpu, faults, witness);
  }
  expand_witness(*cpu, view, 0, shape.witness_words(), values);
  cpu->wait();
  cpu->report_profile();

  assignment_.a_aux = circuit.a_aux();
  assignment_.b_input = circuit.b_input();
  assignment_.b_aux = circuit.b_aux();
  assignment_.a = as_scalars(a);
  assignment_.b = as_scalars(b);
  assignment_.c = as_scalars(c);
  assignment_.constraint_count = rows;
  assignment_.inputs = as_scalars(values);
  assignment_.input_count = shape.inputs;
  assignment_.aux = as_scalars(values + shape.input_words() * 64);
  assignment_.aux_count = shape.aux();
}

}  // namespace g16
