#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "device/device.hpp"
#include "key/params_file.hpp"

namespace g16 {

// How much of a device a circuit may take, and for how long after its last proof.
struct MemoryPolicy {
  size_t limit_bytes;  // 0 for none
  double idle_seconds;
  double unused_seconds = 0;  // bases stay at least this long until a proof has asked for them
  double wait_seconds = 0;    // how long a proof waits for memory that other programs hold
};

// A circuit's bases. Each read of a section is decoded and checked on a device, and compared with
// the first. The host keeps a copy only of sections that some device had to stream.
class Parameters {
 public:
  Parameters(const std::string &path, MemoryPolicy policy);

  const ParamsFile &file() const { return file_; }
  const Shape &shape() const { return file_.shape(); }
  const MemoryPolicy &policy() const { return policy_; }
  u64 id() const { return id_; }

  // Both use the device's queue, and wait for it.
  void load_to_device(Query query, Device &device, u8 *target, Arena scratch);
  const u8 *host_copy(Query query, Device &device, Arena scratch);

  size_t checked_bytes() const;

  void note_proof() { is_used_ = true; }
  double idle_seconds_of_bases() const {
    return greater(policy_.idle_seconds, is_used_ ? 0 : policy_.unused_seconds);
  }

  // Makes every device load its resident bases again before its next proof.
  void distrust_devices() { edition_++; }
  u64 edition() const { return edition_; }

  // Makes any load that is running, or still to come, give up.
  void abandon() { abandoned_ = true; }
  void throw_if_abandoned() const;

 private:
  struct Section {
    std::optional<u64> checksum;
    size_t checked_bytes = 0;
    std::mutex copying;
    Block host_copy;
    std::atomic<const u8 *> copied{nullptr};  // the host copy, once it is whole
  };

  void decode(Query query, Device &device, u8 *device_target, u8 *host_target, Arena scratch);

  const ParamsFile file_;
  const MemoryPolicy policy_;
  const u64 id_, checksum_key_;
  mutable std::mutex checks_mutex_;  // of checksums and checked bytes
  PerQuery<Section> sections_;
  std::atomic<u64> edition_{0};
  std::atomic<bool> abandoned_{false}, is_used_{false};
};

}  // namespace g16
