#include "prepare/tiler.hpp"

#include "algorithms/bucket_sums.hpp"
#include "algorithms/msm.hpp"
#include "algorithms/ntt.hpp"

namespace g16 {
namespace {

size_t device_bytes(u32 log_domain, u32 tile_bits, const Tuning &tuning) {
  constexpr size_t kBuffersPerPoint = 2 * sizeof(Affine<Fp>) + sizeof(Xyzz<Fp>) + sizeof(Fr);
  constexpr size_t kScratchPerPoint = 256;
  const size_t vector = sizeof(Fr) << log_domain;
  return 2 * tuning.least_scratch + greater((kBuffersPerPoint + kScratchPerPoint) << tile_bits,
                                            vector + vector / 8 + Ntt::least_scratch(log_domain));
}

void normalize(Device &device, const Xyzz<Fp> *points, size_t count, Affine<Fp> *out) {
  device.run(NormalizePoints<Fp>{{}, points, u32(count), false, out},
             divide_up(count, NormalizePoints<Fp>::kRun));
}

template <class T>
const T *send(Device &device, const std::vector<T> &values, Arena &scratch) {
  T *const copy = scratch.take<T>(values.size());
  device.upload(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

template <class T, class Make>
const T *send_made(Device &device, Range range, const Make &make, Arena &scratch) {
  std::vector<T> values(range.size());
  for_each_index(range.size(), [&](size_t index) { values[index] = make(range.begin + index); });
  return send(device, values, scratch);
}

}  // namespace

struct Tiler::Buffers {
  Device &device;
  Affine<Fp> *points;
  Xyzz<Fp> *results;
  Arena scratch;

  void send_points(const Affine<Fp> *source, size_t count) {
    device.upload(points, source, count * sizeof *points);
  }

  void fetch_results(Affine<Fp> *target, size_t count) {
    normalize(device, results, count, points);
    device.download(target, points, count * sizeof *points);
  }
};

Tiler::Tiler(SharedDevice &shared, u32 log_domain, u32 tile_bits, size_t limit_bytes,
             std::function<void(size_t)> on_work)
    : log_domain_(log_domain),
      tile_bits_(tile_bits),
      on_work_(std::move(on_work)),
      workshop_(shared, device_bytes(log_domain, tile_bits, shared.device().tuning()),
                limit_bytes) {}

template <class Step>
void Tiler::with_buffers(const Step &step) {
  workshop_.run([&](Device &device) {
    Arena arena = workshop_.arena();
    Buffers buffers{device, arena.take<Affine<Fp>>(capacity()), arena.take<Xyzz<Fp>>(capacity()),
                    arena};
    step(buffers);
  });
}

template <class Step>
void Tiler::for_each_tile(size_t count, size_t work_each, const Step &step) {
  for (size_t first = 0; first < count; first += capacity()) {
    const Range range{first, lesser(count, first + capacity())};
    with_buffers([&](Buffers &buffers) { step(buffers, range); });
    on_work_(work_each * range.size());
  }
}

void Tiler::read(const Section &section, Affine<Fp> *out) {
  for_each_tile(section.points(), 0, [&](Buffers &on, Range range) {
    DecodeReport *const report = on.scratch.take<DecodeReport>(1);
    clear_report(on.device, report);
    section.read(on.device, reinterpret_cast<u8 *>(on.points), range, report);
    on.device.download(out + range.begin, on.points, range.size() * sizeof *out);
  });
}

u64 Tiler::checksum(const Affine<Fp> *points, size_t count, u64 key) {
  u64 total = 0;
  for_each_tile(count, 0, [&](Buffers &on, Range range) {
    DecodeReport *const report = on.scratch.take<DecodeReport>(1);
    clear_report(on.device, report);
    on.send_points(points + range.begin, range.size());
    on.device.run(
        DecodePoints<Fp>{{}, on.points, u32(range.size()), range.begin, key, report, false},
        divide_up(range.size(), DecodePoints<Fp>::kRun));
    const DecodeReport found = on.device.read(report);
    if (found.fault != kNoFault) {
      throw Error(G16_ERROR_DEVICE, "a prepared point ", describe(found.kind()),
                  "; the device or the host's memory may be faulty");
    }
    total += found.checksum;
  });
  return total;
}

Xyzz<Fp> Tiler::dot(const Affine<Fp> *points, size_t count, const ScalarAt &scalar_at) {
  BitSums<Fp> sum;
  for_each_tile(count, 0, [&](Buffers &on, Range range) {
    const auto signed_at = [&](size_t index) {
      return SignedScalar::from_plain(scalar_at(index).plain());
    };
    const SignedScalar *scalars = send_made<SignedScalar>(on.device, range, signed_at, on.scratch);
    on.send_points(points + range.begin, range.size());
    msm(on.device, on.points, {scalars, nullptr, nullptr, u32(range.size())}, on.scratch, {&sum});
  });
  return sum.total();
}

void Tiler::scale(Points &points, const ScalarAt &scalar_at) {
  for_each_tile(points.size(), 1, [&](Buffers &on, Range range) {
    const Fr *scalars = send_made<Fr>(on.device, range, scalar_at, on.scratch);
    on.send_points(&points[range.begin], range.size());
    on.device.run(ScalePoints{{}, on.points, nullptr, scalars, on.results}, range.size());
    on.fetch_results(&points[range.begin], range.size());
  });
}

// Each pass does as many layers as a tile has bits.
void Tiler::transform(Points &points) {
  points.reverse_bits_of_indices();
  const u32 bits = lesser(tile_bits_, log_domain_);
  for (u32 low_bit = 0; low_bit < log_domain_; low_bit += bits) {
    const u32 column_bits = bits - lesser(bits, log_domain_ - low_bit),
              gap_bits = low_bit - column_bits;
    for (u32 number = 0; number < 1u << (log_domain_ - bits); number++) {
      const u32 origin = (number >> gap_bits) << (gap_bits + bits) |
                         (number & ((1u << gap_bits) - 1)) << column_bits;
      transform_tile(points, {origin, column_bits, low_bit, bits});
    }
  }
}

void Tiler::transform_tile(Points &points, PointTile tile) {
  const u32 size = 1u << tile.bits, layers = tile.bits - tile.column_bits;
  const u32 run = tile.low_bit == 0 ? size : 1u << tile.column_bits;
  const size_t run_bytes = run * sizeof(Affine<Fp>);
  with_buffers([&](Buffers &on) {
    for (u32 slot = 0; slot < size; slot += run) {
      on.device.upload(on.points + slot, &points[tile.position(slot)], run_bytes);
    }
    for (u32 depth = tile.low_bit; depth < tile.low_bit + layers; depth++) {
      on.device.run(
          PointButterflies{{}, on.points, tile, depth, root_of_unity(depth + 1), on.results},
          size / 2);
      normalize(on.device, on.results, size, on.points);
    }
    for (u32 slot = 0; slot < size; slot += run) {
      on.device.download(&points[tile.position(slot)], on.points + slot, run_bytes);
    }
  });
  on_work_(size_t(layers) * size / 2);
}

template <class Use>
void Tiler::with_ntt(Scalars &values, const Use &use) {
  workshop_.run([&](Device &device) {
    Arena arena = workshop_.arena();
    Fr *const vector = arena.take<Fr>(values.size());
    device.upload(vector, values.data(), values.size() * sizeof(Fr));
    use(Ntt(device, log_domain_, arena), vector);
    device.download(values.data(), vector, values.size() * sizeof(Fr));
  });
}

void Tiler::transform_back(Scalars &values) {
  with_ntt(values,
           [](const Ntt &ntt, Fr *vector) { ntt.interpolate(vector, Ntt::Points::kDomain); });
  values.reverse_bits_of_indices();
}

void Tiler::differentiate(Scalars &values) {
  with_ntt(values,
           [&](const Ntt &ntt, Fr *vector) { ntt.differentiate(vector, u32(values.size())); });
  const Fr scale = Ntt::derivative_scale(log_domain_);
  for_each_index(values.size(), [&](size_t index) { values[index] = values[index] * scale; });
}

void Tiler::add_to_sums(const Affine<Fp> *points, size_t count, Combination &combination) {
  const size_t terms = combination.picks.size(), sums = combination.sums.size();
  with_buffers([&](Buffers &on) {
    const auto sent = [&](const auto &values) { return send(on.device, values, on.scratch); };
    Affine<Fp> *const addends = on.scratch.take<Affine<Fp>>(terms + sums);
    on.device.upload(addends + terms, combination.sums.data(), sums * sizeof *addends);
    on.send_points(points, count);
    const SortedEntries sorted{sent(combination.order),
                               sent(combination.runs),
                               sent(combination.run_starts),
                               u32(terms + sums),
                               u32(sums),
                               false};
    on.device.run(
        ScalePoints{{}, on.points, sent(combination.picks), sent(combination.scalars), on.results},
        terms);
    normalize(on.device, on.results, terms, addends);
    sum_buckets(on.device, addends, sorted, on.results, on.scratch);
    on.fetch_results(combination.sums.data(), sums);
  });
  on_work_(0);
}

}  // namespace g16
