// Circuits below the C ABI, for tests and benchmarks. tests/support/circuit_abi.py calls these.
#include "api/guard.hpp"
#include "api/handles.hpp"
#include "prepare/prepare.hpp"
#include "setup/setup.hpp"
#include "witness/evaluation.hpp"
#include "witness/rows.hpp"

using namespace g16;

struct EvaluationProbe {
  int backend, gpu;
  bool c_apart;                   // by `evaluate_matrix`, after a and b
  size_t first_word, word_count;  // of the witness, to expand
  void *a, *b, *c, *values;       // out; each may be null
  double seconds;                 // out: the device's time for the rows
};

namespace {

std::shared_ptr<Constraints> find(void *circuit) {
  return Handles<Constraints>::table().find(circuit, "the circuit");
}

size_t whole_bytes(const PackedWitness &witness) {
  const Shape &shape = witness.circuit().shape();
  return window_bytes(shape, shape.aux_words(), witness.host_window().others.size());
}

// Exactly what is asked for, so that a wrong figure fails a test.
size_t bytes_for(const Constraints &circuit, const PackedWitness &witness, size_t words) {
  return whole_bytes(witness) + evaluation_scratch(circuit) + circuit.device_bytes() +
         3 * Arena::footprint(circuit.rows() * sizeof(Fr)) + words * 64 * sizeof(Fr) +
         Arena::footprint(sizeof(WitnessFaults));
}

void evaluate_resident(Device &device, Arena memory, const Constraints &circuit,
                       const PackedWitness &witness, EvaluationProbe &probe) {
  const size_t rows = circuit.rows(), positions = probe.word_count * 64;
  Fr *a = memory.take<Fr>(rows), *b = memory.take<Fr>(rows), *c = memory.take<Fr>(rows);
  Fr *values = memory.take<Fr>(positions);
  WitnessFaults *faults = memory.take<WitnessFaults>(1);
  const Window whole = witness.upload(device, memory.split_off(whole_bytes(witness)));
  const WitnessView &view = whole.view;
  std::vector<BlockView> blocks;
  for (const auto &[block, place, runs] : circuit.stored()) {
    const BlockView stored = block->upload(device, memory.split_off(place.size()));
    for (const Run &run : runs) blocks.push_back(run.view(stored));
  }

  probe.seconds = device.seconds_for([&] {
    clear_faults(device, faults);
    check_values(device, whole, faults);
    for (const BlockView &block : blocks) {
      evaluate(device, block, view, {a, b, probe.c_apart ? nullptr : c, false}, faults, memory);
    }
    if (!probe.c_apart) return;
    for (const BlockView &block : blocks) {
      evaluate_matrix(device, block, view, kMatrixC, c + block.first_row, memory);
    }
  });
  expand_witness(device, view, probe.first_word, probe.word_count, values);
  const auto fetch = [&](void *target, const Fr *source, size_t count) {
    if (target && count > 0) device.download(target, source, count * sizeof(Fr));
  };
  fetch(probe.a, a, rows), fetch(probe.b, b, rows), fetch(probe.c, c, rows);
  fetch(probe.values, values, positions);
  require_satisfied(device, faults, witness);
}

}  // namespace

extern "C" {

g16_error probe_evaluate(EvaluationProbe *probe, void *circuit, const g16_witness *given) {
  return guarded([&] {
    const auto constraints = find(circuit);
    const PackedWitness witness(*given, *constraints);
    Workshop workshop(*SharedDevice::all(probe->backend).at(probe->gpu),
                      bytes_for(*constraints, witness, probe->word_count), 0);
    workshop.run([&](Device &device) {
      evaluate_resident(device, workshop.arena(), *constraints, witness, *probe);
    });
  });
}

g16_error probe_job_sizes(void *circuit, size_t others, bool prepared, JobSizes *sizes) {
  return guarded([&] { *sizes = job_sizes(*find(circuit), others, prepared, false); });
}

// g16_setup, with these scalars in place of the system's random bytes.
g16_error probe_setup(void *circuit, const g16_setup_options *options, const g16_scalar *draws,
                      size_t draw_count, size_t points_per_piece) {
  return guarded([&] {
    SetupRequest request;
    request.write = [&](const void *bytes, size_t count) {
      options->write(options->context, bytes, count);
    };
    request.entropy = [&](void *out, size_t bytes) {
      if (draw_count-- == 0) throw Error(G16_ERROR_INTERNAL, "the draws are used up");
      std::memcpy(out, draws++, bytes);
    };
    request.points_per_piece = points_per_piece;
    make_parameters(*find(circuit), *SharedDevice::all(options->backend).at(options->gpu), request);
  });
}

// g16_prepare_key, with tiles of any size.
g16_error probe_prepare(const char *path, void *circuit, const g16_prepare_options *options,
                        u32 tile_bits) {
  return guarded([&] {
    const auto write = [&](const void *bytes, size_t count) {
      options->write(options->context, bytes, count);
    };
    prepare_key(ParamsFile(path), *find(circuit),
                *SharedDevice::all(options->backend).at(options->gpu),
                {write, [](u64, u64) {}, 0, tile_bits});
  });
}

}  // extern "C"
