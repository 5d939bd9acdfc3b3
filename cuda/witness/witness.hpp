#pragma once

#include <vector>

#include "circuit/constraints.hpp"

namespace g16 {

struct Range {
  size_t begin, end;

  size_t size() const { return end - begin; }
  bool operator==(const Range &other) const { return begin == other.begin && end == other.end; }
};

// Some words of the witness, and their bases in L, A and B.
struct Slice {
  Range words;
  PerQuery<Range> bases;

  bool operator==(const Slice &other) const { return words == other.words && bases == other.bases; }
};

// Device memory for a slice's values and bitmaps.
struct WitnessBuffers {
  Fr *values;
  u64 *a_density, *b_density;

  static size_t bytes_for(size_t words) {
    return words * 64 * sizeof(Fr) + 2 * Arena::footprint(words * sizeof(u64));
  }

  static WitnessBuffers take(Arena &arena, size_t words) {
    return {arena.take<Fr>(words * 64), arena.take<u64>(words), arena.take<u64>(words)};
  }
};

// A caller's assignment that fits the parameters, seen as Shape lays the witness out.
// Scalars are checked later, on the device.
class Witness {
 public:
  Witness(const g16_assignment &assignment, const Shape &shape);

  // Has the densities only. The values are made on the device.
  Witness(const Constraints &circuit, const Shape &shape);

  const g16_assignment &assignment() const { return assignment_; }

  // About `count`, each within SliceSize.
  std::vector<Slice> slices(size_t count) const;
  void upload(Device &device, Range words, const WitnessBuffers &buffers) const;

  // How many values of these words were uploaded; the last word may be partial.
  u32 value_count(Range words) const;

  // Such as "aux[7]".
  std::string name_of(size_t position) const;

 private:
  void list_input_words();
  Range input_words(Range words) const;
  Range aux_words(Range words) const;
  size_t bases_in(Query query, Range words) const;

  g16_assignment assignment_;
  Shape shape_;
  std::vector<u64> a_inputs_, b_inputs_;  // the bitmaps' words for the inputs
};

}  // namespace g16
