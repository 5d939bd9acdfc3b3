#include "witness/packed_witness.hpp"

#include <algorithm>

namespace g16 {
namespace {

void check_arrays(const g16_witness &given, const Shape &shape) {
  const auto require_count = [](size_t ours, size_t theirs, const char *what) {
    if (ours == theirs) return;
    throw Error(G16_ERROR_ASSIGNMENT, "the witness has ", ours, " ", what, ", and the circuit has ",
                theirs);
  };
  require_count(given.input_count, shape.inputs, "inputs");
  require_count(given.aux_count, shape.aux(), "aux values");
  require_array(G16_ERROR_ASSIGNMENT, given.inputs, given.input_count, "inputs");
  require_array(G16_ERROR_ASSIGNMENT, given.ones, given.aux_count, "ones");
  require_array(G16_ERROR_ASSIGNMENT, given.others, given.aux_count, "others");
  require_array(G16_ERROR_ASSIGNMENT, given.other_values, given.other_count, "other_values");
  if (!(ScalarArray{given.inputs}[0] == Fr::one())) {
    throw Error(G16_ERROR_ASSIGNMENT, "inputs[0] is not the constant one");
  }
}

std::vector<u32> count_others(const g16_witness &given) {
  const HostBitmap others{given.others, given.aux_count};
  std::vector<u32> before(others.word_count());
  u32 counted = 0;
  for (size_t word = 0; word < before.size(); word++) {
    if (const u64 both = others.word(word) & given.ones[word]) {
      throw Error(G16_ERROR_ASSIGNMENT, "aux[", HostBitmap::first_of(word, both),
                  "] is set in both ones and others");
    }
    before[word] = counted;
    counted += count_ones(others.word(word));
  }
  if (counted != given.other_count) {
    throw Error(G16_ERROR_ASSIGNMENT, "others has ", counted, " bits set, and there are ",
                given.other_count, " other values");
  }
  return before;
}

}  // namespace

PackedWitness::PackedWitness(const g16_witness &given, const Constraints &circuit) : given_(given) {
  check_arrays(given, circuit.shape());
  others_before_ = count_others(given);
}

WitnessView PackedWitness::host_view() const {
  WitnessView view{};
  view.inputs = {given_.inputs};
  view.other_values = {given_.other_values};
  view.ones = given_.ones;
  view.others = given_.others;
  view.others_before = others_before_.data();
  view.input_count = u32(given_.input_count);
  view.aux_count = u32(given_.aux_count);
  view.other_count = u32(given_.other_count);
  return view;
}

WitnessView PackedWitness::relocated(ArrayBundle &bundle) const {
  const size_t words = others_before_.size();
  WitnessView view = host_view();
  bundle.relocate(view.inputs.start, view.input_count * sizeof(Fr));
  bundle.relocate(view.other_values.start, view.other_count * sizeof(Fr));
  bundle.relocate(view.ones, words * sizeof(u64));
  bundle.relocate(view.others, words * sizeof(u64));
  bundle.relocate(view.others_before, words * sizeof(u32));
  return view;
}

size_t PackedWitness::device_bytes() const {
  ArrayBundle counted;
  relocated(counted);
  return counted.bytes();
}

WitnessView PackedWitness::upload(Device &device, Arena &memory) const {
  ArrayBundle bundle(memory.take<u8>(device_bytes()));
  const WitnessView view = relocated(bundle);
  bundle.upload(device);
  return view;
}

std::string PackedWitness::name_of_listed(size_t index) const {
  if (index < given_.input_count) return "inputs[" + std::to_string(index) + "]";
  const size_t other = index - given_.input_count;
  const auto after = std::upper_bound(others_before_.begin(), others_before_.end(), other);
  const size_t word = after - others_before_.begin() - 1;
  u64 bits = given_.others[word];
  for (size_t passed = others_before_[word]; passed < other; passed++) bits &= bits - 1;
  return "aux[" + std::to_string(HostBitmap::first_of(word, bits)) + "]";
}

}  // namespace g16
