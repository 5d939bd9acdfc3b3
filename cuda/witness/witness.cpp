#include "witness/witness.hpp"

#include <algorithm>
#include <cstring>

namespace g16 {
namespace {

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
  for (size_t word = 0; word < shape_.input_words(); word++) {
    a_inputs_.push_back(HostBitmap::within(shape_.inputs, word));
    b_inputs_.push_back(a_inputs_[word] & assignment_.b_input.words[word]);
  }
}

size_t Witness::bases_in(Query query, Range words, bool prepared) const {
  const Range head = shape_.input_words_of(words), tail = shape_.aux_words_of(words);
  if (query == kL) return tail.bits(shape_.aux()).size() + (prepared ? 64 * head.size() : 0);
  if (words.size() == shape_.witness_words()) return shape_.points[query];
  const bool in_a = query == kA;
  return set_bits_in((in_a ? a_inputs_ : b_inputs_).data(), head, shape_.inputs) +
         set_bits_in((in_a ? assignment_.a_aux : assignment_.b_aux).words, tail, shape_.aux());
}

size_t Witness::values_in(Range words) const {
  return packed_ ? packed_->others_in(words) : words.bits(shape_.witness_values()).size();
}

void Witness::upload_densities(Device &device, Range words, const SliceArea &area) const {
  const Range head = shape_.input_words_of(words), tail = shape_.aux_words_of(words);
  const size_t head_bytes = head.size() * sizeof(u64), tail_bytes = tail.size() * sizeof(u64);
  device.upload(area.a_density, a_inputs_.data() + head.begin, head_bytes);
  device.upload(area.b_density, b_inputs_.data() + head.begin, head_bytes);
  device.upload(area.a_density + head.size(), assignment_.a_aux.words + tail.begin, tail_bytes);
  device.upload(area.b_density + head.size(), assignment_.b_aux.words + tail.begin, tail_bytes);
}

SliceArea Witness::upload(Device &device, Range words, SliceArea area) const {
  if (packed_) {
    packed_->upload_slice(device, words, area.ones, area.others, area.values);
    area.ones += words.size(), area.others += words.size();
  } else {
    const Range head = shape_.input_words_of(words), inputs = head.bits(shape_.inputs);
    const Range aux = shape_.aux_words_of(words).bits(shape_.aux());
    std::vector<g16_scalar> padded(head.size() * 64);
    std::copy_n(assignment_.inputs + inputs.begin, inputs.size(), padded.begin());
    device.upload(area.values, padded.data(), padded.size() * sizeof(Fr));
    device.upload(area.values + padded.size(), assignment_.aux + aux.begin,
                  aux.size() * sizeof(Fr));
  }
  area.values += values_in(words);
  return area;
}

std::string Witness::name_of(size_t position) const {
  const size_t first_aux = shape_.input_words() * 64;
  return position < first_aux ? "inputs[" + std::to_string(position) + "]"
                              : "aux[" + std::to_string(position - first_aux) + "]";
}

std::vector<Slice> cut_into_slices(const std::vector<const Witness *> &witnesses,
                                   const Shape &shape, const Plan &plan) {
  const SliceSize &most = plan.slice_for(witnesses.size());
  std::vector<Slice> slices;
  for (Slice last{}; last.words.end < shape.witness_words(); slices.push_back(last)) {
    Slice next{};
    const auto fits = [&](size_t words) {
      next.words = {last.words.end, last.words.end + words};
      for (size_t index = 0, values = 0; index < witnesses.size(); index++) {
        if (index % most.witnesses == 0) values = 0;
        if ((values += witnesses[index]->values_in(next.words)) > most.values) return false;
      }
      for (const Query query : {kL, kA, kB2}) {
        const size_t begin = last.bases[query].end;
        next.bases[query] = {begin,
                             begin + witnesses[0]->bases_in(query, next.words, plan.prepared)};
        if (next.bases[query].size() > most.points[query]) return false;
      }
      next.bases[kB1] = next.bases[kB2];
      return true;
    };
    size_t words = std::min(most.witness_words, shape.witness_words() - last.words.end);
    while (!fits(words)) words -= divide_up(words, 8);
    last = next;
  }
  return slices;
}

}  // namespace g16
