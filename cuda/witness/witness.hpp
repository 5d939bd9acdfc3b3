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

// Device memory for one slice of the witnesses that are summed at once.
struct SliceArea {
  Fr *values;
  u64 *a_density, *b_density;
  u64 *ones, *others;  // of packed witnesses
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

  size_t bases_in(Query query, Range words, bool prepared) const;

  // What `upload` takes of an area's values.
  size_t values_in(Range words) const;

  void upload_densities(Device &device, Range words, const SliceArea &area) const;

  // Returns what it left of the area, for the next witness.
  SliceArea upload(Device &device, Range words, SliceArea area) const;

  // Such as "aux[7]".
  std::string name_of(size_t position) const;

  Error labelled(const Error &error) const { return Error(error.code(), label_, error.what()); }
  Error unreduced(const std::string &name) const {
    return Error(G16_ERROR_ASSIGNMENT, label_, name, " is not below the modulus");
  }

 private:
  void list_input_words();

  g16_assignment assignment_;
  std::optional<PackedWitness> packed_;
  Shape shape_;
  std::string label_;
  std::vector<u64> a_inputs_, b_inputs_;  // the bitmaps' words for the inputs
};

// Slices that suit each run of witnesses that the plan sums at once. They have the same densities.
std::vector<Slice> cut_into_slices(const std::vector<const Witness *> &witnesses,
                                   const Shape &shape, const Plan &plan);

}  // namespace g16
