// A proof from a packed witness. Its workspace is: the matrices if there is room, the witness,
// what evaluation needs, and then two or three vectors and scratch.
#include "prover/proof_steps.hpp"
#include "prover/streamed_sums.hpp"
#include "witness/evaluation.hpp"

namespace g16 {
namespace {

// The circuit's blocks on the device: all at once, or two at a time.
class Matrices {
 public:
  static size_t bytes_for(const Constraints &circuit, bool resident) {
    size_t total = 0;
    for (const RowBlock &block : circuit.blocks()) total += block.device_bytes();
    return resident ? total : 2 * circuit.largest_block_bytes();
  }

  Matrices(Lease &lease, Partition &task, bool resident, Arena room)
      : lease_(lease), task_(task), resident_(resident), room_(room), uploads_(lease.device()) {
    KeptMatrices &kept = *lease.placement().matrices;
    if (resident && kept.circuit_id == task.circuit->id()) return;
    kept = {};
    if (!resident) return;
    for (const RowBlock &block : task.circuit->blocks()) {
      request(block, room.split_off(block.device_bytes()));
      lease.await(ready_);
      kept.blocks.push_back(requested_);
    }
    kept.circuit_id = task.circuit->id();
  }

  void for_each_block(const std::function<void(const BlockView &)> &queue_work) {
    if (resident_) {
      return timed([&] {
        for (const BlockView &block : lease_.placement().matrices->blocks) queue_work(block);
      });
    }
    const std::vector<RowBlock> &blocks = task_.circuit->blocks();
    Arena second = room_;
    const Arena areas[] = {second.split_off(second.left() / 2), second};
    for (size_t next = 0; next <= blocks.size(); next++) {
      lease_.await(ready_);
      const BlockView block = requested_;
      if (next < blocks.size()) request(blocks[next], areas[next % 2]);
      if (next > 0) timed([&] { queue_work(block); });
    }
  }

 private:
  void request(const RowBlock &block, Arena area) {
    ready_ = uploads_.submit(task_, [this, &block, area]() mutable {
      requested_ = block.upload(lease_.device(), area);
    });
  }

  void timed(const std::function<void()> &work) {
    task_.proof.timings.evaluate += lease_.seconds_for("evaluate", work);
  }

  Lease &lease_;
  Partition &task_;
  const bool resident_;
  const Arena room_;
  BlockView requested_{};
  std::future<void> ready_;
  Uploads uploads_;
};

}  // namespace

bool prove_packed(Lease &lease, Partition &task) {
  Device &device = lease.device();
  const Shape &shape = lease.shape();
  const Constraints &circuit = *task.circuit;
  const size_t n = shape.domain(), vector = Arena::footprint(n * sizeof(Fr));
  const size_t sums_bytes = evaluation_scratch(circuit);
  const size_t least = least_budget(shape, device.tuning()) + task.packed->device_bytes() +
                       Arena::footprint(sizeof(WitnessFaults)) + sums_bytes;
  Arena room = lease.placement().arena();
  // Resident matrices may not squeeze out the third vector, or the scratch of the sums.
  const bool resident = least + 2 * vector + Matrices::bytes_for(circuit, true) <= room.left();
  const size_t matrix_bytes = Matrices::bytes_for(circuit, resident);
  if (least + matrix_bytes > room.left()) return false;
  const bool keeps_c = least + matrix_bytes + vector <= room.left();

  lease.enter_kernels();  // the proof before may still be using any part of the workspace
  Matrices matrices(lease, task, resident, room.split_off(matrix_bytes));
  WitnessView witness;
  {
    Uploads uploads(device);
    std::future<void> ready =
        uploads.submit(task, [&] { witness = task.packed->upload(device, room); });
    lease.await(ready);
  }
  WitnessFaults *const faults = room.take<WitnessFaults>(1);
  const Arena sums = room.split_off(sums_bytes);
  Fr *const a = room.take<Fr>(n);
  Arena scratch = room;
  Fr *const b = scratch.take<Fr>(n), *const c = keeps_c ? scratch.take<Fr>(n) : b;

  check_values(device, witness, faults);
  matrices.for_each_block([&](const BlockView &block) {
    evaluate(device, block, witness, a, b, keeps_c ? c : nullptr, faults, sums);
  });
  try {
    require_satisfied(device, faults, circuit, *task.packed);
  } catch (const Error &error) {
    if (error.code() == G16_ERROR_DEVICE) *lease.placement().matrices = {};  // they may be damaged
    throw;
  }

  SignedScalar *const h = reinterpret_cast<SignedScalar *>(a);
  const auto await = [&](int which) {
    if (which != 2 || keeps_c) return;
    matrices.for_each_block(
        [&](const BlockView &block) { evaluate_c(device, block, witness, c, sums); });
  };
  compute_h(lease, task, {a, b, c, await}, h, scratch);
  const size_t count =
      count_slices(shape, lease.placement().plan.resident, room.left(), device.tuning());
  const std::vector<Slice> slices = task.witness.slices(count);
  sum_in_slices(lease, task, h, {{&task}, slices, &witness}, count, room);
  mark_summed(lease, task);
  return true;
}

}  // namespace g16
