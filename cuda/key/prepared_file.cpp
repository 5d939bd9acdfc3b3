#include "key/prepared_file.hpp"

namespace g16 {

PreparedFile::PreparedFile(const std::string &path, const ParamsFile &params)
    : KeyFile(path, G16_ERROR_PREPARED_KEY, "prepared key") {
  if (size() < sizeof header_) throw refusal("has ", size(), " bytes, too few for its header");
  read_at(0, &header_, sizeof header_);
  if (header_.magic != PreparedHeader::kMagic) throw refusal("does not begin as one does");
  if (header_.version != PreparedHeader::kVersion) {
    throw refusal("has version ", header_.version, ", and ", PreparedHeader::kVersion,
                  " is the one supported");
  }
  const Shape &shape = params.shape();
  if (header_.params_digest != params.digest() || header_.rows > shape.domain() ||
      header_.variables != shape.witness_values()) {
    throw refusal("was made from other parameters");
  }
  const size_t end = offset_of(kL) + header_.variables * point_bytes(kL);
  if (size() != end + sizeof checksums_) {
    throw refusal("has ", size(), " bytes, and should have ", end + sizeof checksums_);
  }
  read_at(end, checksums_.data(), sizeof checksums_);
}

size_t PreparedFile::offset_of(Query query) const {
  return sizeof header_ + (query == kH ? 0 : header_.rows * point_bytes(kH));
}

void PreparedFile::require_circuit(u64 digest, size_t rows) const {
  if (digest != header_.circuit_digest || rows != header_.rows) {
    throw refusal("was made for another circuit");
  }
}

}  // namespace g16
