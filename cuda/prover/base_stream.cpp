#include "prover/base_stream.hpp"

namespace g16 {

BaseStream::BaseStream(Lease &lease, Uploads &uploads, Query query, std::vector<u8 *> areas,
                       Arena &scratch)
    : device_(lease.device()),
      uploads_(uploads),
      section_(lease.placement().sections[query]),
      resident_(lease.placement().resident[query]),
      width_(point_bytes(query)),
      areas_(std::move(areas)),
      report_(areas_.empty() ? nullptr : scratch.take<DecodeReport>(1)) {}

void BaseStream::request(Range range) {
  Request &request = requests_.emplace_back(Request{range, nullptr, {}});
  if (resident_ || range.size() == 0) return;
  request.area = areas_[turn_++ % areas_.size()];
  request.arrived = uploads_.request([section = section_, area = request.area, range](
                                         Device &device) { section->upload(device, area, range); });
}

const u8 *BaseStream::next() {
  const Request request = requests_.front();
  requests_.pop_front();
  if (!request.area) return resident_ + (resident_ ? request.range.begin * width_ : 0);
  uploads_.await(request.arrived);
  if (section_->streams_from_file()) {
    if (!std::exchange(is_reporting_, true)) clear_report(device_, report_);
    section_->decode(device_, request.area, request.range, report_);
  }
  return request.area;
}

void BaseStream::end_pass() const {
  if (is_reporting_) section_->require_unchanged(device_.read(report_));
}

}  // namespace g16
