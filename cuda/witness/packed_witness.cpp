#include "witness/packed_witness.hpp"

#include "plan/plan.hpp"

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
  std::vector<u32> before(others.word_count() + 1);
  u32 counted = 0;
  for (size_t word = 0; word < others.word_count(); word++) {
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
  before.back() = counted;
  return before;
}

}  // namespace

PackedWitness::PackedWitness(const g16_witness &given, const Constraints &circuit)
    : circuit_(circuit), given_(given) {
  check_arrays(given, circuit.shape());
  others_before_ = count_others(given);
}

Window PackedWitness::host_window() const {
  WitnessView view{};
  view.inputs = {given_.inputs};
  view.other_values = {given_.other_values};
  view.ones = given_.ones;
  view.others = given_.others;
  view.others_before = others_before_.data();
  view.input_count = u32(given_.input_count);
  view.aux_count = u32(given_.aux_count);
  view.other_count = u32(given_.other_count);
  return {view, {0, given_.other_count}};
}

Window PackedWitness::upload(Device &device, Arena memory, Range words) const {
  const Range others{others_before_[words.begin], others_before_[words.end]};
  ArrayBundle bundle(memory.take<u8>(window_bytes(circuit_.shape(), words.size(), others.size())));
  const auto relocate = [&](auto &array, Range part, size_t width) {
    bundle.relocate(array, part.size() * width, part.begin * width);
  };
  WitnessView view = host_window().view;
  relocate(view.inputs.start, {0, view.input_count}, sizeof(Fr));
  relocate(view.other_values.start, others, sizeof(Fr));
  relocate(view.ones, words, sizeof(u64));
  relocate(view.others, words, sizeof(u64));
  relocate(view.others_before, words, sizeof(u32));
  bundle.upload(device);
  return {view, others};
}

size_t PackedWitness::others_in(Range words) const {
  const Range tail = circuit_.shape().aux_words_of(words);
  return circuit_.shape().input_words_of(words).bits(given_.input_count).size() +
         others_before_[tail.end] - others_before_[tail.begin];
}

void PackedWitness::upload_slice(Device &device, Range words, u64 *ones, u64 *others,
                                 Fr *values) const {
  const Range head = circuit_.shape().input_words_of(words);
  const Range tail = circuit_.shape().aux_words_of(words);
  const auto upload_bitmap = [&](u64 *target, u64 of_inputs, const u64 *of_aux) {
    device.upload_from(target, words.size() * sizeof(u64), [&](void *out, size_t at, size_t bytes) {
      for (size_t index = at / sizeof(u64); index < (at + bytes) / sizeof(u64); index++) {
        static_cast<u64 *>(out)[index - at / sizeof(u64)] =
            index < head.size()
                ? of_inputs & HostBitmap::within(given_.input_count, head.begin + index)
                : HostBitmap{of_aux, given_.aux_count}.word(tail.begin + index - head.size());
      }
    });
  };
  upload_bitmap(ones, 0, given_.ones);
  upload_bitmap(others, ~u64(0), given_.others);
  const Range inputs = head.bits(given_.input_count);
  device.upload(values, given_.inputs + inputs.begin, inputs.size() * sizeof(Fr));
  device.upload(values + inputs.size(), given_.other_values + others_before_[tail.begin],
                (others_in(words) - inputs.size()) * sizeof(Fr));
}

std::optional<std::string> PackedWitness::first_unreduced() const {
  const WitnessView view = host_window().view;
  for (u32 input = 0; input < view.input_count; input++) {
    if (!view.inputs[input].is_reduced()) return circuit_.name_of_column(input);
  }
  for (u32 aux = 0; aux < view.aux_count; aux++) {
    if (!view.is_set(view.others, aux) || view.other_value(aux).is_reduced()) continue;
    return circuit_.name_of_column(view.input_count + aux);
  }
  return {};
}

}  // namespace g16
