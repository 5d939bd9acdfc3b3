#include "key/parameters.hpp"

#include "support/process.hpp"
#include "support/profiler_range.hpp"
#include "support/randomness.hpp"

namespace g16 {
namespace {

constexpr size_t kMostChunkBytes = 256 << 20;

std::atomic<u64> last_id{0};

u64 random_key() {
  u64 key;
  system_entropy(&key, sizeof key);
  return key;
}

template <class F>
void decode_chunk(Device &device, u8 *chunk, size_t count, size_t first, u64 key,
                  DecodeReport *report) {
  device.run(
      DecodePoints<F>{{}, reinterpret_cast<Affine<F> *>(chunk), u32(count), first, key, report},
      divide_up(count, DecodePoints<F>::kRun));
}

}  // namespace

Parameters::Parameters(const std::string &path, MemoryPolicy policy)
    : file_(path), policy_(policy), id_(++last_id), checksum_key_(random_key()) {}

void Parameters::load_to_device(Query query, Device &device, u8 *target, Arena scratch) {
  const ProfilerRange range("load bases");
  if (const u8 *copy = sections_[query].copied) {
    device.upload(target, copy, shape().bytes(query));
  } else {
    decode(query, device, target, nullptr, scratch);
  }
}

const u8 *Parameters::host_copy(Query query, Device &device, Arena scratch) {
  const ProfilerRange range("load bases");
  Section &section = sections_[query];
  const std::lock_guard lock(section.copying);
  if (!section.copied) {
    Block copy = device.allocate_host(shape().bytes(query));
    decode(query, device, nullptr, copy.get(), scratch);
    section.host_copy = std::move(copy);
    section.copied = section.host_copy.get();
  }
  return section.copied;
}

// One of the targets is null. Points for the host pass through the scratch.
void Parameters::decode(Query query, Device &device, u8 *device_target, u8 *host_target,
                        Arena scratch) {
  Section &section = sections_[query];
  DecodeReport report{kNoFault, 0};
  DecodeReport *device_report = scratch.take<DecodeReport>(1);
  device.upload(device_report, &report, sizeof report);

  const size_t width = point_bytes(query), total = shape().points[query];
  const size_t step =
      (host_target ? lesser(kMostChunkBytes, scratch.left()) : kMostChunkBytes) / width;
  u8 *const staging = host_target ? scratch.take<u8>(step * width) : nullptr;
  for (size_t first = 0; first < total && report.fault == kNoFault; first += step) {
    const size_t count = lesser(step, total - first), offset = first * width;
    u8 *const chunk = host_target ? staging : device_target + offset;
    device.upload_from(chunk, count * width, [&](void *out, size_t at, size_t bytes) {
      throw_if_abandoned();
      file_.read_at(file_.offset_of(query) + offset + at, out, bytes);
    });
    const auto queue_decoding = query == kB2 ? decode_chunk<Fp2> : decode_chunk<Fp>;
    queue_decoding(device, chunk, count, first, checksum_key_, device_report);
    report = device.read(device_report);
    if (host_target) device.download(host_target + offset, chunk, count * width);
    const std::lock_guard lock(checks_mutex_);
    section.checked_bytes = greater(section.checked_bytes, offset + count * width);
  }

  const std::lock_guard lock(checks_mutex_);
  if (section.checksum ? *section.checksum != report.checksum : file_.modified_since_opening()) {
    throw file_.refusal("section ", section_name(query), " has changed since the file was opened");
  }
  if (report.fault != kNoFault) {
    throw file_.refusal_of_point(section_name(query), report.index(), report.kind());
  }
  section.checksum = report.checksum;
}

size_t Parameters::checked_bytes() const {
  const std::lock_guard lock(checks_mutex_);
  size_t total = 0;
  for (const Section &section : sections_) total += section.checked_bytes;
  return total;
}

void Parameters::throw_if_abandoned() const {
  if (abandoned_ || BackgroundWork::exiting()) throw file_.refusal("was closed while loading");
}

}  // namespace g16
