#include "setup/column_sums.hpp"

#include "algorithms/ntt.hpp"

namespace g16 {
namespace {

size_t variables_of(const Constraints &circuit) {
  return circuit.shape().inputs + circuit.shape().aux();
}

size_t scratch_bytes(const Constraints &circuit) {
  return Arena::footprint(
      greater(circuit.largest_block_bytes(), Ntt::least_scratch(circuit.shape().log_domain())));
}

void check_term_count(const Constraints &circuit) {
  u64 terms = 0;
  for (const RowBlock &block : circuit.blocks()) {
    const BlockView view = block.host_view();
    for (const MatrixView &matrix : view.matrices) terms += matrix.term_count;
  }
  if (terms <= CarrylessSum::kMostAddends) return;
  throw Error(G16_ERROR_CIRCUIT, "the circuit has ", terms, " terms; the limit for a setup is ",
              CarrylessSum::kMostAddends);
}

}  // namespace

size_t ColumnSums::bytes_for(const Constraints &circuit, size_t most_columns) {
  return Arena::footprint(circuit.shape().domain() * sizeof(Fr)) +
         Arena::footprint(variables_of(circuit) * sizeof(CarrylessSum)) +
         Arena::footprint(most_columns * sizeof(u32)) + Arena::footprint(sizeof(u64)) +
         scratch_bytes(circuit);
}

ColumnSums::ColumnSums(Device &device, const Constraints &circuit, const Secrets *secrets,
                       size_t most_columns, Arena &memory)
    : circuit_(circuit),
      lagrange_(memory.take<Fr>(circuit.shape().domain())),
      sums_(memory.take<CarrylessSum>(variables_of(circuit))),
      columns_(memory.take<u32>(most_columns)),
      fault_(memory.take<u64>(1)),
      scratch_(memory.split_off(scratch_bytes(circuit))) {
  check_term_count(circuit);
  // The Lagrange polynomials' values at tau are the inverse transform of tau's powers.
  const u32 domain = u32(circuit.shape().domain());
  device.run(WritePowers{{}, &secrets->tau, &secrets->domain_inverse, 0, domain, true, lagrange_},
             divide_up(domain, WritePowers::kRun));
  Ntt(device, circuit.shape().log_domain(), scratch_).evaluate(lagrange_, Ntt::Points::kDomain);
  device.fill(fault_, u8(kNoFault), sizeof(u64));
  device.wait();
}

void ColumnSums::combine(Device &device, const Factors &factors) {
  device.fill(sums_, 0, variables_of(circuit_) * sizeof(CarrylessSum));
  for (const RowBlock &block : circuit_.blocks()) {
    Arena room = scratch_;
    const BlockView view = block.upload(device, room);
    const Fr *weights = lagrange_ + view.first_row;
    for (u32 which = 0; which < kMatrixCount; which++) {
      if (!factors[which]) continue;
      const MatrixView &matrix = view.matrices[which];
      device.run(ScatterTerms{{}, matrix, view.row_count, weights, factors[which], sums_},
                 matrix.term_count);
    }
    device.wait();
  }
}

void ColumnSums::gather(Device &device, const std::vector<u32> &columns, const Fr *scale, Fr *out,
                        const char *section) const {
  device.upload(columns_, columns.data(), columns.size() * sizeof(u32));
  device.run(GatherColumns{{}, sums_, columns_, scale, out, fault_}, columns.size());
  const u64 fault = device.read(fault_);
  if (fault == kNoFault) return;
  throw Error(G16_ERROR_CIRCUIT, circuit_.name_of_column(fault),
              " would be the point at infinity in section ", section,
              ": it is in no constraint, or its terms cancel");
}

}  // namespace g16
