#include "witness/rows.hpp"

#include "witness/evaluation.hpp"

namespace g16 {
namespace {

class UploadedRows final : public Rows {
 public:
  UploadedRows(const Placement &placement, Uploads &uploads, const g16_assignment &assignment)
      : placement_(placement),
        uploads_(uploads),
        assignment_(assignment),
        a_(request(placement.plan.a, assignment.a)),
        b_(request(placement.plan.b, assignment.b)) {}

  Fr *a() override { return uploads_.await(a_); }
  Fr *b() override { return uploads_.await(b_); }

  Fr *c() override {
    if (!c_.valid()) request_c_early();
    return uploads_.await(c_);
  }

  void request_c_early() override { c_ = request(placement_.plan.c, assignment_.c); }

 private:
  std::shared_future<Fr *> request(Span place, const g16_scalar *source) {
    Fr *const target = placement_.at<Fr>(place);
    const size_t bytes = assignment_.constraint_count * sizeof(Fr);
    return uploads_.request([=](Device &device) {
      device.upload(target, source, bytes);
      return target;
    });
  }

  const Placement &placement_;
  Uploads &uploads_;
  const g16_assignment &assignment_;
  std::shared_future<Fr *> a_, b_, c_;
};

// One pass over the matrices makes a and b, and checks every constraint. It makes the third vector
// too if there is a place for it. Otherwise a second pass, over one matrix, does so later.
class EvaluatedRows final : public Rows {
 public:
  EvaluatedRows(Lease &lease, Uploads &uploads, const Witness &witness, double &seconds)
      : lease_(lease),
        placement_(lease.placement()),
        plan_(placement_.plan),
        uploads_(uploads),
        witness_(witness),
        seconds_(seconds),
        scratch_(placement_.arena(plan_.evaluation)),
        faults_(scratch_.take<WitnessFaults>(1)) {
    if (!plan_.whole_witness) return;
    whole_ = uploads.request([&packed = *witness.packed(), room = placement_.arena(plan_.witness)](
                                 Device &device) { return packed.upload(device, room); });
  }

  Fr *a() override {
    Device &device = lease_.device();
    if (plan_.overlapped && placement_.matrices->empty()) load_matrices();
    if (plan_.whole_witness) uploads_.await(whole_);
    lease_.enter_kernels();
    clear_faults(device, faults_);
    if (plan_.whole_witness) check_values(device, whole_.get(), faults_);
    for_each_block({}, [&](const BlockView &block, const Window &window) {
      if (!plan_.whole_witness) check_values(device, window, faults_);
      Fr *const third = plan_.keeps_c() ? at(plan_.c) : nullptr;
      evaluate(device, block, window.view, {at(plan_.a), at(plan_.b), third, plan_.prepared},
               faults_, scratch_);
    });
    try {
      require_satisfied(device, faults_, *witness_.packed());
    } catch (const Error &error) {
      if (error.code() == G16_ERROR_DEVICE) placement_.matrices->clear();  // they may be damaged
      throw witness_.labelled(error);
    }
    return at(plan_.a);
  }

  Fr *b() override { return at(plan_.b); }

  Fr *c() override {
    if (plan_.keeps_c()) return at(plan_.c);
    for_each_block(Matrices::only(kMatrixC), [&](const BlockView &block, const Window &window) {
      Fr *const out = at(plan_.c) + block.first_row;
      evaluate_matrix(lease_.device(), block, window.view, kMatrixC, out, scratch_);
    });
    return at(plan_.c);
  }

  void b_again(const RowUser &use) override {
    if (plan_.keeps_c()) return timed([&] { use(0, witness_.rows(), at(plan_.c)); });
    for_each_block(Matrices::only(kMatrixB), [&](const BlockView &block, const Window &window) {
      Arena scratch = scratch_;
      Fr *const out = scratch.take<Fr>(block.row_count);
      evaluate_matrix(lease_.device(), block, window.view, kMatrixB, out, scratch);
      use(block.first_row, block.row_count, out);
    });
  }

 private:
  using Work = std::function<void(const BlockView &, const Window &)>;

  Fr *at(Span place) const { return placement_.at<Fr>(place); }
  const std::vector<StoredBlock> &stored() const { return witness_.packed()->circuit().stored(); }

  void load_matrices() {
    std::vector<std::shared_future<BlockView>> requested;
    for (const StoredBlock &each : stored()) {
      const Arena room =
          placement_.arena({plan_.matrices.offset + each.place.begin, each.place.size()});
      requested.push_back(uploads_.request(
          [block = each.block, room](Device &device) { return block->upload(device, room); }));
    }
    std::vector<BlockView> loaded;
    for (size_t number = 0; number < requested.size(); number++) {
      const BlockView block = uploads_.await(requested[number]);
      for (const Run &run : stored()[number].runs) loaded.push_back(run.view(block));
    }
    *placement_.matrices = std::move(loaded);
  }

  // Blocks take turns in the two halves of their room, and so do the runs' windows.
  Arena half(Span room, size_t turn) const {
    return placement_.arena({room.offset + turn % 2 * (room.bytes / 2), room.bytes / 2});
  }

  std::shared_future<BlockView> request_block(size_t number, Matrices wanted) {
    return uploads_.request([&each = stored()[number], wanted, room = half(plan_.matrices, number),
                             copy = placement_.matrix_copy](Device &device) {
      const u8 *const image =
          copy->image(each.place, [&](u8 *out) { each.block->write_image(out); });
      return each.block->upload(device, room, wanted, image);
    });
  }

  std::shared_future<Window> request_window(const Run &run, size_t turn) {
    if (plan_.whole_witness) return whole_;
    return uploads_.request(
        [&packed = *witness_.packed(), room = half(plan_.witness, turn),
         words = run.window()](Device &device) { return packed.upload(device, room, words); });
  }

  void timed(const std::function<void()> &work) {
    seconds_ += lease_.seconds_for("evaluate", work);
  }

  void for_each_block(Matrices wanted, const Work &queue_work) {
    if (plan_.overlapped) {
      return timed([&] {
        for (const BlockView &block : *placement_.matrices) queue_work(block, whole_.get());
      });
    }
    std::vector<std::pair<size_t, const Run *>> runs;
    for (size_t number = 0; number < stored().size(); number++) {
      for (const Run &run : stored()[number].runs) runs.emplace_back(number, &run);
    }
    // The bus bounds this, so the next run's copies are queued before this one's have ended.
    std::shared_future<BlockView> blocks[2];
    std::shared_future<Window> windows[2];
    const auto refill = [&](size_t turn) {
      if (turn >= runs.size()) return;
      const auto [number, run] = runs[turn];
      if (run == &stored()[number].runs.front()) blocks[number % 2] = request_block(number, wanted);
      windows[turn % 2] = request_window(*run, turn);
    };
    refill(0), refill(1);
    for (size_t turn = 0; turn < runs.size(); turn++) {
      const auto [number, run] = runs[turn];
      const BlockView view = run->view(uploads_.await(blocks[number % 2]));
      const Window window = uploads_.await(windows[turn % 2]);
      timed([&] { queue_work(view, window); });
      refill(turn + 2);  // timing has waited for the queue, so these halves are free
    }
  }

  Lease &lease_;
  const Placement &placement_;
  const Plan &plan_;
  Uploads &uploads_;
  const Witness &witness_;
  double &seconds_;
  Arena scratch_;
  WitnessFaults *const faults_;
  std::shared_future<Window> whole_;
};

}  // namespace

std::unique_ptr<Rows> request_rows(Lease &lease, Uploads &uploads, const Witness &witness,
                                   g16_timings &timings) {
  if (witness.packed()) {
    return std::make_unique<EvaluatedRows>(lease, uploads, witness, timings.evaluate);
  }
  return std::make_unique<UploadedRows>(lease.placement(), uploads, witness.assignment());
}

void require_fit(const Constraints &circuit, const Parameters &params) {
  circuit.require_fit(params.shape());
  if (params.prepared()) params.prepared()->require_circuit(circuit.digest(), circuit.rows());
}

JobSizes job_sizes(const Constraints &circuit, size_t others, bool prepared, bool without_b_g1) {
  JobSizes job{};
  job.circuit_id = circuit.id();
  job.rows = circuit.rows();
  job.prepared = prepared, job.without_b_g1 = without_b_g1;
  job.matrix_bytes = circuit.device_bytes(), job.block_bytes = circuit.largest_block_bytes();
  size_t most_rows = 0;
  for (const auto &[block, place, runs] : circuit.stored()) {
    job.second_pass_bytes += block->device_bytes(Matrices::only(prepared ? kMatrixB : kMatrixC));
    most_rows = greater(most_rows, block->rows().size());
    for (const Run &run : runs) {
      job.all_windows += run.window().size();
      job.widest_window = greater(job.widest_window, run.window().size());
    }
  }
  job.evaluation_bytes = Arena::footprint(sizeof(WitnessFaults)) + evaluation_scratch(circuit) +
                         (prepared ? Arena::footprint(most_rows * sizeof(Fr)) : 0);
  // Rounded up, so that witnesses of nearly one size have one plan.
  const size_t step = size_t(1) << floor_log2(u32(others / 8 + 64));
  job.others = lesser(round_up(others, step), circuit.shape().aux());
  return job;
}

}  // namespace g16
