#include "witness/witness.hpp"

#include <algorithm>
#include <cstring>

namespace g16 {
namespace {

// The values that some words cover, out of `count`.
Range values_of(Range words, size_t count) {
  return {std::min(words.begin * 64, count), std::min(words.end * 64, count)};
}

size_t set_bits_in(const u64 *bitmap, Range words, size_t bit_length) {
  if (words.size() == 0) return 0;
  const size_t last = words.end - 1;
  size_t total = count_ones(HostBitmap{bitmap, bit_length}.word(last));
  for (size_t word = words.begin; word < last; word++) total += count_ones(bitmap[word]);
  return total;
}

void require_count(size_t given, size_t expected, const char *what) {
  if (given == expected) return;
  throw Error(G16_ERROR_ASSIGNMENT, "the assignment has ", given, " ", what,
              ", and the parameters are for ", expected);
}

void check_density(const g16_density &density, size_t variables, const char *name) {
  if (density.bit_length != variables) {
    throw Error(G16_ERROR_ASSIGNMENT, name, " has ", density.bit_length, " bits for ", variables,
                " variables");
  }
  require_array(G16_ERROR_ASSIGNMENT, density.words, variables, name);
  const size_t counted = set_bits_in(density.words, {0, divide_up(variables, 64)}, variables);
  if (counted != density.set_bits) {
    throw Error(G16_ERROR_ASSIGNMENT, name, " has ", counted, " bits set, but is said to have ",
                density.set_bits);
  }
}

void check(const g16_assignment &given, const Shape &shape) {
  require_count(given.input_count, shape.inputs, "inputs");
  require_count(given.aux_count, shape.aux(), "aux values");
  if (given.constraint_count > shape.domain()) {
    throw Error(G16_ERROR_ASSIGNMENT, "the assignment has ", given.constraint_count,
                " constraints, and the parameters are for at most ", shape.domain());
  }
  require_array(G16_ERROR_ASSIGNMENT, given.a, given.constraint_count, "a");
  require_array(G16_ERROR_ASSIGNMENT, given.b, given.constraint_count, "b");
  require_array(G16_ERROR_ASSIGNMENT, given.c, given.constraint_count, "c");
  require_array(G16_ERROR_ASSIGNMENT, given.inputs, given.input_count, "inputs");
  require_array(G16_ERROR_ASSIGNMENT, given.aux, given.aux_count, "aux");
  check_density(given.a_aux, given.aux_count, "a_aux_density");
  check_density(given.b_input, given.input_count, "b_input_density");
  check_density(given.b_aux, given.aux_count, "b_aux_density");
  require_count(given.input_count + given.a_aux.set_bits, shape.points[kA], "variables in A");
  require_count(given.b_input.set_bits + given.b_aux.set_bits, shape.points[kB1], "variables in B");
}

}  // namespace

Witness::Witness(const g16_assignment &assignment, const Shape &shape, std::string label)
    : assignment_(assignment), shape_(shape), label_(std::move(label)) {
  check(assignment, shape);
  list_input_words();
}

Witness::Witness(PackedWitness packed, const Shape &shape, std::string label)
    : assignment_{}, packed_(std::move(packed)), shape_(shape), label_(std::move(label)) {
  const Constraints &circuit = packed_->circuit();
  assignment_.a_aux = circuit.a_aux();
  assignment_.b_input = circuit.b_input();
  assignment_.b_aux = circuit.b_aux();
  assignment_.constraint_count = circuit.rows();
  list_input_words();
}

void Witness::list_input_words() {
  a_inputs_.assign(shape_.input_words(), ~u64(0));
  a_inputs_.back() = HostBitmap{a_inputs_.data(), shape_.inputs}.word(a_inputs_.size() - 1);
  for (size_t word = 0; word < a_inputs_.size(); word++) {
    b_inputs_.push_back(a_inputs_[word] & assignment_.b_input.words[word]);
  }
}

Range Witness::input_words(Range words) const {
  return {std::min(words.begin, shape_.input_words()), std::min(words.end, shape_.input_words())};
}

// Counted from the start of aux.
Range Witness::aux_words(Range words) const {
  const Range inputs = input_words(words);
  return {words.begin - inputs.begin, words.end - inputs.end};
}

size_t Witness::bases_in(Query query, Range words) const {
  if (query == kL) return values_of(aux_words(words), shape_.aux()).size();
  if (words.size() == shape_.witness_words()) return shape_.points[query];
  const bool in_a = query == kA;
  return set_bits_in((in_a ? a_inputs_ : b_inputs_).data(), input_words(words), shape_.inputs) +
         set_bits_in((in_a ? assignment_.a_aux : assignment_.b_aux).words, aux_words(words),
                     shape_.aux());
}

std::vector<Slice> Witness::slices(const SliceSize &most) const {
  std::vector<Slice> slices;
  for (Slice last{}; last.words.end < shape_.witness_words(); slices.push_back(last)) {
    Slice next{};
    const auto fits = [&](size_t words) {
      next.words = {last.words.end, last.words.end + words};
      for (const Query query : {kL, kA, kB1}) {
        const size_t begin = last.bases[query].end;
        next.bases[query] = {begin, begin + bases_in(query, next.words)};
        if (next.bases[query].size() > most.points[query]) return false;
      }
      next.bases[kB2] = next.bases[kB1];
      return true;
    };
    size_t words = std::min(most.witness_words, shape_.witness_words() - last.words.end);
    while (!fits(words)) words -= divide_up(words, 8);
    last = next;
  }
  return slices;
}

std::optional<WitnessView> Witness::upload(Device &device, Range words,
                                           const SliceArea &area) const {
  const Range head = input_words(words), tail = aux_words(words);
  const size_t head_bytes = head.size() * sizeof(u64), tail_bytes = tail.size() * sizeof(u64);
  device.upload(area.a_density, a_inputs_.data() + head.begin, head_bytes);
  device.upload(area.b_density, b_inputs_.data() + head.begin, head_bytes);
  device.upload(area.a_density + head.size(), assignment_.a_aux.words + tail.begin, tail_bytes);
  device.upload(area.b_density + head.size(), assignment_.b_aux.words + tail.begin, tail_bytes);
  if (packed_) return packed_->upload(device, area.packed, tail).view;

  const Range inputs = values_of(head, shape_.inputs), aux = values_of(tail, shape_.aux());
  std::vector<g16_scalar> padded(head.size() * 64);
  std::copy_n(assignment_.inputs + inputs.begin, inputs.size(), padded.begin());
  device.upload(area.values, padded.data(), padded.size() * sizeof(Fr));
  device.upload(area.values + padded.size(), assignment_.aux + aux.begin, aux.size() * sizeof(Fr));
  return {};
}

u32 Witness::value_count(Range words) const {
  return u32(values_of(words, shape_.input_words() * 64 + shape_.aux()).size());
}

std::string Witness::name_of(size_t position) const {
  const size_t first_aux = shape_.input_words() * 64;
  return position < first_aux ? "inputs[" + std::to_string(position) + "]"
                              : "aux[" + std::to_string(position - first_aux) + "]";
}

}  // namespace g16
