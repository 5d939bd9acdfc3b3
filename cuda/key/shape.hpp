#pragma once

#include <array>

#include "curve/point.hpp"

namespace g16 {

struct Range {
  size_t begin, end;

  size_t size() const { return end - begin; }

  // If these are words of a bitmap, the bits that they cover out of `count`.
  Range bits(size_t count) const { return {lesser(64 * begin, count), lesser(64 * end, count)}; }

  // The least that holds both. An empty range has no place.
  Range united(Range other) const {
    if (size() == 0 || other.size() == 0) return size() == 0 ? other : *this;
    return {lesser(begin, other.begin), greater(end, other.end)};
  }

  bool operator==(const Range &other) const { return begin == other.begin && end == other.end; }
};

// The vectors of bases, in the file's order.
enum Query { kH, kL, kA, kB1, kB2 };
inline constexpr std::array kQueries{kH, kL, kA, kB1, kB2};
inline constexpr std::array kWitnessQueries{kL, kA, kB1, kB2};

template <class T>
using PerQuery = std::array<T, kQueries.size()>;

// In the file and in memory alike.
constexpr size_t point_bytes(Query query) {
  return query == kB2 ? sizeof(Affine<Fp2>) : sizeof(Affine<Fp>);
}

constexpr const char *section_name(Query query) {
  return PerQuery<const char *>{"h", "l", "a", "b_g1", "b_g2"}[query];
}

// The sizes of a circuit, as its parameters give them.
struct Shape {
  static constexpr size_t kMostPoints = size_t(1) << 30;

  size_t inputs;
  PerQuery<size_t> points;

  size_t domain() const { return points[kH] + 1; }
  u32 log_domain() const { return floor_log2(u32(domain())); }
  size_t aux() const { return points[kL]; }
  size_t bytes(Query query) const { return points[query] * point_bytes(query); }

  // On a device the witness is one vector in words of 64 values: the inputs, zeros up to a whole
  // word, and aux. Aux's bitmaps then need no shifting.
  size_t input_words() const { return divide_up(inputs, 64); }
  size_t aux_words() const { return divide_up(aux(), 64); }
  size_t witness_words() const { return input_words() + aux_words(); }

  // The parts of some such words. Aux's are counted from its own start.
  Range input_words_of(Range words) const {
    return {lesser(words.begin, input_words()), lesser(words.end, input_words())};
  }
  Range aux_words_of(Range words) const {
    const Range head = input_words_of(words);
    return {words.begin - head.begin, words.end - head.end};
  }

  size_t witness_values() const { return 64 * input_words() + aux(); }
};

// Where Shape lays out a column of a circuit with this many inputs.
inline u32 position_of(size_t inputs, u32 column) {
  return column < inputs ? column : column + u32(round_up(inputs, 64) - inputs);
}

}  // namespace g16
