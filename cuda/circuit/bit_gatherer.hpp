#pragma once

#include <cstring>

#include "field/portability.hpp"

namespace g16 {

// Turns positions into words of a bitmap, so that a shared one is written once for many of them.
// `emit(index, bits)` may be told of one word several times.
template <class Emit>
class BitGatherer {
 public:
  explicit BitGatherer(const Emit &emit) : emit_(emit) {
    for (u32 slot = 0; slot < kSlots; slot++) words_[slot] = slot;
  }

  void add(u32 position) {
    const u32 word = position / 64, slot = word % kSlots;
    if (words_[slot] != word) flush(slot), words_[slot] = word;
    marks_[position % sizeof marks_] = 1;  // setting a bit would wait for the store before it
  }

  void flush() {
    for (u32 slot = 0; slot < kSlots; slot++) flush(slot);
  }

 private:
  static constexpr u32 kSlots = 256;
  // Moves the lowest bits of eight bytes into the highest byte.
  static constexpr u64 kPack = 0x0102040810204080;

  void flush(u32 slot) {
    u64 eights[8], bits = 0;
    std::memcpy(eights, marks_ + 64 * slot, 64);
    std::memset(marks_ + 64 * slot, 0, 64);
    for (u32 byte = 0; byte < 8; byte++) bits |= eights[byte] * kPack >> 56 << 8 * byte;
    if (bits != 0) emit_(words_[slot], bits);
  }

  const Emit &emit_;
  u32 words_[kSlots];
  u8 marks_[64 * kSlots] = {};
};

}  // namespace g16
