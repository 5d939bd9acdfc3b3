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

// One pass over the matrices makes a and b, and checks every constraint. It makes c too if there is
// a place for it. Otherwise a second pass, over C alone, does so when b is used up.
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
    for_each_block(kMatrixA, [&](const BlockView &block, const Window &window) {
      if (!plan_.whole_witness) check_values(device, window, faults_);
      evaluate(device, block, window.view, at(plan_.a), at(plan_.b),
               plan_.keeps_c() ? at(plan_.c) : nullptr, faults_, scratch_);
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
    for_each_block(kMatrixC, [&](const BlockView &block, const Window &window) {
      evaluate_c(lease_.device(), block, window.view, at(plan_.c), scratch_);
    });
    return at(plan_.c);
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
  std::shared_future<Staged> request_block(size_t number, Matrix first) {
    const auto half = [&](Span span) {
      return placement_.arena({span.offset + number % 2 * (span.bytes / 2), span.bytes / 2});
    };
    return uploads_.request([&block = blocks()[number], &packed = *witness_.packed(), first,
                             whole = plan_.whole_witness, for_block = half(plan_.matrices),
                             for_window = half(plan_.witness)](Device &device) {
      Staged staged{block.upload(device, for_block, first), {}};
      if (!whole) staged.second = packed.upload(device, for_window, block.window());
      return staged;
    });
  }

  // The work reads the matrices from `first` on.
  void for_each_block(Matrix first, const Work &queue_work) {
    const auto timed = [&](const auto &work) { seconds_ += lease_.seconds_for("evaluate", work); };
    if (plan_.overlapped) {
      return timed([&] {
        for (const BlockView &block : *placement_.matrices) queue_work(block, whole_.get());
      });
    }
    std::shared_future<Staged> next = request_block(0, first);
    for (size_t number = 0; number < blocks().size(); number++) {
      const Staged staged = uploads_.await(next);
      // Timing waits for the queue, so the other half is free.
      if (number + 1 < blocks().size()) next = request_block(number + 1, first);
      timed([&] { queue_work(staged.first, staged.second ? *staged.second : whole_.get()); });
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

JobSizes job_sizes(const Constraints &circuit, size_t others) {
  JobSizes job{};
  job.circuit_id = circuit.id();
  job.block_bytes = circuit.largest_block_bytes();
  for (const RowBlock &block : circuit.blocks()) {
    job.matrix_bytes += block.device_bytes();
    job.matrix_c_bytes += block.device_bytes(kMatrixC);
    job.all_windows += block.window().size();
    job.widest_window = greater(job.widest_window, block.window().size());
  }
  job.evaluation_bytes = Arena::footprint(sizeof(WitnessFaults)) + evaluation_scratch(circuit);
  // Rounded up, so that witnesses of nearly one size have one plan.
  const size_t step = size_t(1) << floor_log2(u32(others / 8 + 64));
  job.others = lesser(round_up(others, step), circuit.shape().aux());
  return job;
}

}  // namespace g16
