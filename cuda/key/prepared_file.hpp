#pragma once

#include "key/params_file.hpp"

namespace g16 {

// A prepared key's file is this, the points that stand for H and for L, and a checksum of each.
// prepare/README.md has the format.
struct PreparedHeader {
  static constexpr u64 kMagic = 0x0a50455250363147;  // "G16PREP" and a line feed
  static constexpr u64 kVersion = 1;

  u64 magic = kMagic, version = kVersion;
  u64 params_digest, circuit_digest;
  u64 rows, variables;

  u64 checksum_key() const { return params_digest ^ circuit_digest; }
};

inline constexpr std::array kPreparedQueries{kH, kL};
using PreparedChecksums = std::array<u64, kPreparedQueries.size()>;

// An open prepared key that belongs to these parameters. Its errors are G16_ERROR_PREPARED_KEY.
class PreparedFile : public KeyFile {
 public:
  PreparedFile(const std::string &path, const ParamsFile &params);

  const PreparedHeader &header() const { return header_; }
  size_t points(Query query) const { return query == kH ? header_.rows : header_.variables; }
  size_t offset_of(Query query) const;
  u64 checksum_of(Query query) const { return checksums_[query]; }

  void require_circuit(u64 digest, size_t rows) const;

 private:
  PreparedHeader header_{};
  PreparedChecksums checksums_{};
};

}  // namespace g16
