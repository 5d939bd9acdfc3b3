#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "witness/packed_witness.hpp"

namespace g16 {

// Some words of the witness, and their bases in L, A and B.
struct Slice {
  Range words;
  PerQuery<Range> bases;

  bool operator==(const Slice &other) const { return words == other.words && bases == other.bases; }
};

// Device memory for one slice.
struct SliceArea {
  Fr *values;
  u64 *a_density, *b_density;
  Arena packed;
};

// A caller's assignment or packed witness that fits the parameters, seen as Shape lays the witness
// out. Scalars are checked later, on the device. The label tells it from the rest of its job.
class Witness {
 public:
  Witness(const g16_assignment &assignment, const Shape &shape, std::string label);
  Witness(PackedWitness packed, const Shape &shape, std::string label);

  // Of a packed witness, this has the densities only.
  const g16_assignment &assignment() const { return assignment_; }
  const std::optional<PackedWitness> &packed() const { return packed_; }
  size_t rows() const { return assignment_.constraint_count; }
  const std::string &label() const { return label_; }

  std::vector<Slice> slices(const SliceSize &most) const;

  // If it returns a view, the area's values are still to be expanded from that.
  std::optional<WitnessView> upload(Device &device, Range words, const SliceArea &area) const;

  // How many values of these words were uploaded; the last word may be partial.
  u32 value_count(Range words) const;

  // Such as "aux[7]".
  std::string name_of(size_t position) const;

  Error labelled(const Error &error) const { return Error(error.code(), label_, error.what()); }
  Error unreduced(const std::string &name) const {
    return Error(G16_ERROR_ASSIGNMENT, label_, name, " is not below the modulus");
  }

 private:
  void list_input_words();
  Range input_words(Range words) const;
  Range aux_words(Range words) const;
  size_t bases_in(Query query, Range words) const;

  g16_assignment assignment_;
  std::optional<PackedWitness> packed_;
  Shape shape_;
  std::string label_;
  std::vector<u64> a_inputs_, b_inputs_;  // the bitmaps' words for the inputs
};

}  // namespace g16
