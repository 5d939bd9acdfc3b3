#include "key/parameters.hpp"

#include "support/randomness.hpp"

namespace g16 {
namespace {

std::atomic<u64> last_id{0};

}  // namespace

Parameters::Parameters(const std::string &path, const char *prepared_path, MemoryPolicy policy)
    : file_(path), policy_(policy), id_(++last_id) {
  if (policy.host_limit_bytes != 0) owner_.host_bytes_left = policy.host_limit_bytes;
  u64 key;
  system_entropy(&key, sizeof key);
  for (const Query query : kQueries) sections_.emplace_back(source_of(file_, query, key), owner_);
  if (!prepared_path) return;
  const PreparedFile &file = prepared_.emplace(prepared_path, file_);
  for (const Query query : kPreparedQueries) {
    sections_.emplace_back(Section::Source{file, query, file.offset_of(query), file.points(query),
                                           file.header().checksum_key(), file.checksum_of(query)},
                           owner_);
  }
}

Section &Parameters::section(Query query, bool prepared) {
  return sections_[query + (prepared && query < kPreparedQueries.size() ? kQueries.size() : 0)];
}

std::shared_ptr<MatrixCopy> Parameters::matrix_copy(Device &device, u64 circuit_id,
                                                    size_t wanted_bytes) {
  const std::lock_guard lock(copying_);
  if (matrix_copy_ && matrix_copy_->circuit_id == circuit_id) return matrix_copy_;
  if (matrix_copy_) owner_.host_bytes_left += matrix_copy_->bytes, matrix_copy_.reset();
  Allowance allowance(owner_.host_bytes_left, wanted_bytes, 1);
  matrix_copy_ = std::make_shared<MatrixCopy>(device, circuit_id, allowance.bytes);
  allowance.bytes = 0;
  return matrix_copy_;
}

size_t Parameters::checked_bytes() const {
  size_t total = 0;
  for (const Section &section : sections_) total += section.checked_bytes();
  return total;
}

}  // namespace g16
