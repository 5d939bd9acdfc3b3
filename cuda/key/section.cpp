#include "key/section.hpp"

#include "key/host_copy.hpp"
#include "support/process.hpp"
#include "support/profiler_range.hpp"

namespace g16 {
namespace {

constexpr size_t kMostChunkBytes = 256 << 20;

template <class F>
void queue_decoding(Device &device, u8 *chunk, Range range, const Section::Source &source,
                    DecodeReport *report) {
  device.run(DecodePoints<F>{{},
                             reinterpret_cast<Affine<F> *>(chunk),
                             u32(range.size()),
                             range.begin,
                             source.checksum_key,
                             report,
                             !source.stored_checksum},
             divide_up(range.size(), DecodePoints<F>::kRun));
}

}  // namespace

void SectionOwner::throw_if_abandoned(const KeyFile &file) const {
  if (abandoned || BackgroundWork::exiting()) throw file.refusal("was closed while loading");
}

void clear_report(Device &device, DecodeReport *report) {
  device.fill(&report->fault, u8(kNoFault), sizeof report->fault);
  device.fill(&report->checksum, 0, sizeof report->checksum);
}

void Section::load(Device &device, u8 *target, Arena scratch) {
  const ProfilerRange profiled("load bases");
  if (is_ready_ && !streams_from_file()) return device.upload(target, copy_.get(), bytes());
  DecodeReport *const report = scratch.take<DecodeReport>(1);
  clear_report(device, report);
  for (Range range{}; range.end < points();) {
    range = {range.end, lesser(points(), range.end + kMostChunkBytes / width())};
    read(device, target + range.begin * width(), range, report);
    checked_bytes_ = greater<size_t>(checked_bytes_, range.end * width());
  }
  settle(device.read(report).checksum);
}

void Section::get_ready_to_stream(Device &device, Arena scratch) {
  const ProfilerRange profiled("load bases");
  const std::lock_guard lock(copying_);
  if (is_ready_) return;
  Allowance allowance(owner_.host_bytes_left, bytes(), width());
  const size_t copied = allowance.bytes / width();
  Block copy = copied > 0 ? device.allocate_host(allowance.bytes) : nullptr;

  DecodeReport *const report = scratch.take<DecodeReport>(1);
  const size_t step = lesser(kMostChunkBytes, scratch.left()) / width();
  u8 *const staging = scratch.take<u8>(step * width());
  const auto checksum_of = [&](Range all, u8 *kept) {
    clear_report(device, report);
    for (Range range{all.begin, all.begin}; range.end < all.end;) {
      range = {range.end, lesser(all.end, range.end + step)};
      read(device, staging, range, report);
      if (kept) device.download(kept + range.begin * width(), staging, range.size() * width());
      checked_bytes_ = greater<size_t>(checked_bytes_, range.end * width());
    }
    return device.read(report).checksum;
  };
  const u64 of_copy = checksum_of({0, copied}, copy.get());
  uncopied_checksum_ = checksum_of({copied, points()}, nullptr);
  settle(of_copy + uncopied_checksum_);
  copy_ = std::move(copy), copied_points_ = copied, allowance.bytes = 0;
  is_ready_ = true;
}

void Section::read(Device &device, u8 *target, Range range, DecodeReport *report) const {
  upload_raw(device, target, range);
  decode_raw(device, target, range, report);
  const DecodeReport found = device.read(report);
  if (found.fault == kNoFault) return;
  if (source_.file.modified_since_opening()) throw change();
  throw source_.file.refusal_of_point(section_name(source_.query), found.index(), found.kind());
}

void Section::upload(Device &device, u8 *target, Range range) const {
  const Range rest = uncopied(range);
  const size_t copied_bytes = (rest.begin - range.begin) * width();
  if (copied_bytes > 0) device.upload(target, copy_.get() + range.begin * width(), copied_bytes);
  if (rest.size() > 0) upload_raw(device, target + copied_bytes, rest);
}

void Section::decode(Device &device, u8 *target, Range range, DecodeReport *report) const {
  const Range rest = uncopied(range);
  decode_raw(device, target + (rest.begin - range.begin) * width(), rest, report);
}

void Section::require_unchanged(const DecodeReport &report) const {
  if (report.fault != kNoFault || report.checksum != uncopied_checksum_) throw change();
}

Range Section::uncopied(Range range) const {
  return {lesser(greater(range.begin, copied_points_), range.end), range.end};
}

void Section::upload_raw(Device &device, u8 *target, Range range) const {
  device.upload_from(target, range.size() * width(), [&](void *out, size_t at, size_t bytes) {
    owner_.throw_if_abandoned(source_.file);
    source_.file.read_at(source_.offset + range.begin * width() + at, out, bytes);
  });
}

void Section::decode_raw(Device &device, u8 *target, Range range, DecodeReport *report) const {
  (source_.query == kB2 ? queue_decoding<Fp2> : queue_decoding<Fp>)(device, target, range, source_,
                                                                    report);
}

void Section::settle(u64 checksum) {
  const std::lock_guard lock(checksum_mutex_);
  if (checksum_ ? *checksum_ != checksum : source_.file.modified_since_opening()) throw change();
  checksum_ = checksum;
}

Error Section::change() const {
  return source_.file.refusal("section ", section_name(source_.query),
                              source_.stored_checksum ? " is damaged: its checksum is wrong"
                                                      : " has changed since the file was opened");
}

}  // namespace g16
