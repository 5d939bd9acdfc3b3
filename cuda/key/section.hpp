#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "device/device.hpp"
#include "key/params_file.hpp"

namespace g16 {

// What the sections of one key have in common.
struct SectionOwner {
  std::atomic<size_t> host_bytes_left{~size_t(0)};  // for copies
  std::atomic<bool> abandoned{false};               // makes any load give up

  void throw_if_abandoned(const KeyFile &file) const;
};

// One query's bases in a file. Each read of them is checked on a device, and compared with the
// first. Where they stream, the host keeps a copy of as many as it may, and the rest come from the
// file every time.
class Section {
 public:
  struct Source {
    const KeyFile &file;
    Query query;
    size_t offset, points;
    u64 checksum_key;
    std::optional<u64> stored_checksum;  // of a prepared key, whose points are not encoded
  };

  Section(const Source &source, SectionOwner &owner)
      : source_(source), owner_(owner), checksum_(source.stored_checksum) {}

  size_t points() const { return source_.points; }
  size_t width() const { return point_bytes(source_.query); }
  size_t bytes() const { return points() * width(); }
  size_t checked_bytes() const { return checked_bytes_; }

  // These use the device's queue, and wait for it.
  void load(Device &device, u8 *target, Arena scratch);
  void get_ready_to_stream(Device &device, Arena scratch);
  void read(Device &device, u8 *target, Range range, DecodeReport *report) const;

  // A pass over streamed bases uploads and then decodes each range once, with one cleared report.
  bool streams_from_file() const { return copied_points_ < points(); }
  void upload(Device &device, u8 *target, Range range) const;
  void decode(Device &device, u8 *target, Range range, DecodeReport *report) const;
  void require_unchanged(const DecodeReport &report) const;

 private:
  Range uncopied(Range range) const;
  void upload_raw(Device &device, u8 *target, Range range) const;
  void decode_raw(Device &device, u8 *target, Range range, DecodeReport *report) const;
  void settle(u64 checksum);
  Error change() const;

  const Source source_;
  SectionOwner &owner_;
  std::atomic<size_t> checked_bytes_{0};
  std::mutex checksum_mutex_, copying_;
  std::optional<u64> checksum_;

  // These are set once, before `is_ready_`.
  Block copy_;
  size_t copied_points_ = 0;
  u64 uncopied_checksum_ = 0;
  std::atomic<bool> is_ready_{false};
};

inline Section::Source source_of(const ParamsFile &file, Query query, u64 checksum_key) {
  return {file, query, file.offset_of(query), file.shape().points[query], checksum_key, {}};
}

void clear_report(Device &device, DecodeReport *report);

}  // namespace g16
