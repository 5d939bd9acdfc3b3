#pragma once

#include <deque>

#include "key/host_copy.hpp"
#include "key/prepared_file.hpp"
#include "key/section.hpp"

namespace g16 {

// How much of a device a circuit may take, and for how long after its last proof.
struct MemoryPolicy {
  size_t limit_bytes;  // 0 for none
  double idle_seconds;
  double unused_seconds = 0;    // bases stay at least this long until a proof has asked for them
  double wait_seconds = 0;      // how long a proof waits for memory that other programs hold
  size_t host_limit_bytes = 0;  // for copies of what streams; 0 for none
};

// A circuit's bases, and those of its prepared key if it has one.
class Parameters {
 public:
  // `prepared_path` may be null.
  Parameters(const std::string &path, const char *prepared_path, MemoryPolicy policy);

  const std::optional<PreparedFile> &prepared() const { return prepared_; }
  const ParamsFile &file() const { return file_; }
  const Shape &shape() const { return file_.shape(); }
  const MemoryPolicy &policy() const { return policy_; }
  u64 id() const { return id_; }

  Section &section(Query query, bool prepared);

  // For matrices that stream. All devices share it, until another circuit's takes its place.
  std::shared_ptr<MatrixCopy> matrix_copy(Device &device, u64 circuit_id, size_t wanted_bytes);

  size_t checked_bytes() const;

  void note_proof() { is_used_ = true; }
  double idle_seconds_of_bases() const {
    return greater(policy_.idle_seconds, is_used_ ? 0 : policy_.unused_seconds);
  }

  // Makes every device load its resident bases again before its next proof.
  void distrust_devices() { edition_++; }
  u64 edition() const { return edition_; }

  // Makes any load that is running, or still to come, give up.
  void abandon() { owner_.abandoned = true; }
  void throw_if_abandoned() const { owner_.throw_if_abandoned(file_); }

 private:
  const ParamsFile file_;
  std::optional<PreparedFile> prepared_;
  const MemoryPolicy policy_;
  const u64 id_;
  SectionOwner owner_;
  std::deque<Section> sections_;  // those of the prepared key come last
  std::mutex copying_;
  std::shared_ptr<MatrixCopy> matrix_copy_;
  std::atomic<u64> edition_{0};
  std::atomic<bool> is_used_{false};
};

}  // namespace g16
