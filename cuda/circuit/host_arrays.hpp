// Arrays that a caller lends us.
#pragma once

#include <vector>

#include "device/device.hpp"
#include "key/shape.hpp"

namespace g16 {

// Throws `code` unless there could be `count` values of T at `start`.
template <class T, class... Name>
void require_array(int code, const T *start, size_t count, const Name &...name) {
  if (count == 0) return;
  if (!start) throw Error(code, name..., " is null");
  if (reinterpret_cast<uintptr_t>(start) % alignof(T) != 0) {
    throw Error(code, name..., " is not aligned to ", alignof(T), " bytes");
  }
}

// Hides the bits past its length.
struct HostBitmap {
  const u64 *words;
  size_t bit_length;

  size_t word_count() const { return divide_up(bit_length, 64); }

  u64 word(size_t index) const { return words[index] & within(bit_length, index); }

  // The bits of a word that lie within a length.
  static u64 within(size_t length, size_t index) {
    const size_t left = length - index * 64;
    return left >= 64 ? ~u64(0) : (u64(1) << left) - 1;
  }

  // `bits` are some of word `index`, and not zero.
  static size_t first_of(size_t index, u64 bits) { return index * 64 + __builtin_ctzll(bits); }
};

// Lays arrays end to end in device memory, and sends them as one upload.
class ArrayBundle {
 public:
  // Without a target it only counts bytes.
  explicit ArrayBundle(u8 *target = nullptr) : target_(target) {}

  // Points `array` at the place where its copy will be. The first `skipped` bytes are not copied,
  // and the rest keep their indices.
  template <class T>
  void relocate(const T *&array, size_t bytes, size_t skipped = 0) {
    const u8 *source = static_cast<const u8 *>(static_cast<const void *>(array));
    pieces_.push_back({source + skipped, bytes_, bytes});
    array = reinterpret_cast<const T *>(reinterpret_cast<uintptr_t>(target_) + bytes_ - skipped);
    bytes_ += Arena::footprint(bytes);
  }

  size_t bytes() const { return bytes_; }

  void read(void *out, size_t offset, size_t bytes) const {
    for (const Piece &piece : pieces_) {
      const size_t begin = greater(offset, piece.offset);
      const size_t end = lesser(offset + bytes, piece.offset + piece.bytes);
      if (begin >= end) continue;
      std::memcpy(static_cast<u8 *>(out) + (begin - offset), piece.source + (begin - piece.offset),
                  end - begin);
    }
  }

  void upload(Device &device) const {
    device.upload_from(target_, bytes_,
                       [&](void *out, size_t offset, size_t bytes) { read(out, offset, bytes); });
  }

 private:
  struct Piece {
    const u8 *source;
    size_t offset, bytes;
  };

  u8 *target_;
  size_t bytes_ = 0;
  std::vector<Piece> pieces_;
};

}  // namespace g16
