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
  using Staged = std::pair<BlockView, std::optional<Window>>;

  Fr *at(Span place) const { return placement_.at<Fr>(place); }
  const std::vector<RowBlock> &blocks() const { return witness_.packed()->circuit().blocks(); }

  void load_matrices() {
    Arena room = placement_.arena(plan_.matrices);
    std::vector<std::shared_future<BlockView>> requested;
    for (const RowBlock &block : blocks()) {
      requested.push_back(
          uploads_.request([&block, area = room.split_off(block.device_bytes())](Device &device) {
            return block.upload(device, area);
          }));
    }
    std::vector<BlockView> loaded;
    for (const auto &block : requested) loaded.push_back(uploads_.await(block));
    *placement_.matrices = std::move(loaded);
  }

  // Blocks take turns in the two halves of their room, and so do their windows.
  std::shared_future<Staged> request_block(size_t number, Matrices wanted) {
    const auto half = [&](Span span) {
      return placement_.arena({span.offset + number % 2 * (span.bytes / 2), span.bytes / 2});
    };
    return uploads_.request([&block = blocks()[number], &packed = *witness_.packed(), wanted,
                             whole = plan_.whole_witness, for_block = half(plan_.matrices),
                             for_window = half(plan_.witness), copy = placement_.matrix_copy,
                             number](Device &device) {
      const u8 *const image =
          copy->image(packed.circuit().place_of(number), [&](u8 *out) { block.write_image(out); });
      Staged staged{block.upload(device, for_block, wanted, image), {}};
      if (!whole) staged.second = packed.upload(device, for_window, block.window());
      return staged;
    });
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
    // The bus bounds this, so the next block's copy is queued before this one's has ended.
    std::shared_future<Staged> halves[2];
    const auto refill = [&](size_t number) {
      if (number < blocks().size()) halves[number % 2] = request_block(number, wanted);
    };
    refill(0), refill(1);
    for (size_t number = 0; number < blocks().size(); number++) {
      const Staged staged = uploads_.await(halves[number % 2]);
      timed([&] { queue_work(staged.first, staged.second ? *staged.second : whole_.get()); });
      refill(number + 2);  // timing has waited for the queue, so this half is free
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
  for (const RowBlock &block : circuit.blocks()) {
    job.second_pass_bytes += block.device_bytes(Matrices::only(prepared ? kMatrixB : kMatrixC));
    most_rows = greater<size_t>(most_rows, block.host_view().row_count);
    job.all_windows += block.window().size();
    job.widest_window = greater(job.widest_window, block.window().size());
  }
  job.evaluation_bytes = Arena::footprint(sizeof(WitnessFaults)) + evaluation_scratch(circuit) +
                         (prepared ? Arena::footprint(most_rows * sizeof(Fr)) : 0);
  // Rounded up, so that witnesses of nearly one size have one plan.
  const size_t step = size_t(1) << floor_log2(u32(others / 8 + 64));
  job.others = lesser(round_up(others, step), circuit.shape().aux());
  return job;
}

}  // namespace g16
