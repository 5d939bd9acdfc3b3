#include "setup/params_check.hpp"

#include "sharing/workshop.hpp"

namespace g16 {
namespace {

// Checks each piece of the file while the caller observes the one before.
class Checker {
 public:
  Checker(const ParamsFile &file, SharedDevice &shared, const CheckRequest &request)
      : file_(file),
        request_(request),
        piece_bytes_(round_up(lesser(request.piece_bytes, file.size()), sizeof(Affine<Fp2>))),
        workshop_(shared, Arena::footprint(piece_bytes_) + Arena::footprint(sizeof(DecodeReport)),
                  0) {
    workshop_.run([&](Device &device) {
      filling_ = device.allocate_host(piece_bytes_);
      ready_ = device.allocate_host(piece_bytes_);
    });
  }

  void check_file() {
    const Shape &shape = file_.shape();
    check_section<Fp>("ic", ParamsFile::kInputsOffset, shape.inputs);
    for (const Query query : kQueries) {
      const auto check = query == kB2 ? &Checker::check_section<Fp2> : &Checker::check_section<Fp>;
      (this->*check)(section_name(query), file_.offset_of(query), shape.points[query]);
    }
    pass_up_to(file_.size());
    request_.observe(ready_.get(), ready_bytes_);
    if (file_.modified_since_opening()) throw file_.refusal("has changed while it was checked");
  }

 private:
  void take_piece(size_t bytes, const Workshop::Step &check) {
    std::future<void> taken = workshop_.begin([&](Device &device) {
      file_.read_at(cursor_, filling_.get(), bytes);
      if (check) check(device);
    });
    if (ready_bytes_ > 0) request_.observe(ready_.get(), ready_bytes_);
    taken.get();
    std::swap(filling_, ready_);
    cursor_ += ready_bytes_ = bytes;
  }

  // The key and the counts were checked when the file was opened.
  void pass_up_to(size_t offset) {
    while (cursor_ < offset) take_piece(lesser(piece_bytes_, offset - cursor_), nullptr);
  }

  template <class F>
  void check_section(const char *name, size_t offset, size_t total) {
    pass_up_to(offset);
    const size_t step = piece_bytes_ / sizeof(Affine<F>);
    for (size_t first = 0; first < total; first += step) {
      const size_t count = lesser(step, total - first);
      take_piece(count * sizeof(Affine<F>),
                 [&](Device &device) { check_points<F>(device, name, first, count); });
    }
  }

  template <class F>
  void check_points(Device &device, const char *name, size_t first, size_t count) {
    Arena memory = workshop_.arena();
    Affine<F> *points = memory.take<Affine<F>>(count);
    DecodeReport report{kNoFault, 0}, *device_report = memory.take<DecodeReport>(1);
    device.upload(device_report, &report, sizeof report);
    device.upload(points, filling_.get(), count * sizeof *points);
    device.run(DecodePoints<F>{{}, points, u32(count), first, 0, device_report},
               divide_up(count, DecodePoints<F>::kRun));
    if (request_.subgroups) device.run(CheckSubgroup<F>{{}, points, first, device_report}, count);
    report = device.read(device_report);
    if (report.fault != kNoFault) throw file_.refusal_of_point(name, report.index(), report.kind());
  }

  const ParamsFile &file_;
  const CheckRequest &request_;
  const size_t piece_bytes_;
  Workshop workshop_;
  Block filling_, ready_;
  size_t cursor_ = 0, ready_bytes_ = 0;
};

}  // namespace

void check_params(const ParamsFile &file, SharedDevice &shared, const CheckRequest &request) {
  Checker(file, shared, request).check_file();
}

}  // namespace g16
