#include "cpu/radix_sort.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "support/thread_pool.hpp"

namespace g16::cpu {

void radix_sort(PairBuffers &pairs, u32 count, u32 key_bits) {
  constexpr size_t kLeastPart = 1 << 14;
  const u32 digit_bits = divide_up(key_bits, divide_up(key_bits, kMostDigitBits));
  const u32 digits = 1u << digit_bits;
  const size_t parts = std::clamp<size_t>(count / kLeastPart, 1, host_threads());
  const auto start = [&](size_t part) { return count * part / parts; };

  for (u32 shift = 0; shift < key_bits; shift += digit_bits) {
    const PairBuffers from = pairs;
    std::vector<u32> cursors(parts * digits);
    const auto for_each_pair = [&](const auto &visit) {
      parallel_for(parts, [&](size_t part) {
        u32 *const own = &cursors[part * digits];
        const u32 low = shift, mask = digits - 1;
        for (size_t at = start(part), end = start(part + 1); at < end; at++) {
          visit(at, own[from.keys[at] >> low & mask]);
        }
      });
    };

    for_each_pair([](size_t, u32 &cursor) { cursor++; });
    u32 total = 0;
    for (u32 digit = 0; digit < digits; digit++) {
      for (size_t part = 0; part < parts; part++) {
        total += std::exchange(cursors[part * digits + digit], total);
      }
    }
    for_each_pair([from](size_t at, u32 &cursor) {
      const u32 to = cursor++;
      from.spare_keys[to] = from.keys[at];
      from.spare_values[to] = from.values[at];
    });
    pairs = {from.spare_keys, from.spare_values, from.keys, from.values};
  }
}

}  // namespace g16::cpu
