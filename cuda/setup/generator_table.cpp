#include "setup/generator_table.hpp"

#include <cstring>
#include <vector>

namespace g16 {
namespace {

// A window for each bit: its table is the generator's doublings.
constexpr Windows kSeedWindows{SignedScalar::kDigitBits};

// The standard generators, as a parameter file would hold them.
constexpr const char *kG1Generator =
    "17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905"
    "a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"
    "08b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af6"
    "00db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1";
constexpr const char *kG2Generator =
    "13e02b6052719f607dacd3a088274f65596bd0d09920b61a"
    "b5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e"
    "024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02"
    "b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8"
    "0606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af"
    "267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be"
    "0ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a7"
    "6d429a695160d12c923ac9cc3baca289e193548608b82801";

template <class F>
Affine<F> generator() {
  const char *hex = sizeof(F) == sizeof(Fp) ? kG1Generator : kG2Generator;
  const auto nibble = [&](size_t at) {
    return hex[at] <= '9' ? hex[at] - '0' : hex[at] - 'a' + 10;
  };
  Affine<F> point;
  u8 *bytes = reinterpret_cast<u8 *>(&point);
  for (size_t at = 0; at < sizeof point; at++) {
    bytes[at] = u8(nibble(2 * at) << 4 | nibble(2 * at + 1));
  }
  decode_in_place(point);
  return point;
}

template <class F>
std::vector<Affine<F>> doublings() {
  std::vector<Affine<F>> points{generator<F>()};
  while (points.size() < kSeedWindows.count) {
    points.push_back(Xyzz<F>::from(points.back()).doubled().affine());
  }
  return points;
}

size_t entries_of(Windows windows) { return size_t(windows.count) << windows.bucket_bits(); }

// Counts additions. An entry has half of its bits set, and is made affine.
Windows windows_for(size_t points) {
  constexpr u32 kFewestWindows = 16;  // a table of 48 MiB in G1
  const auto cost = [&](Windows windows) {
    return points * windows.count + entries_of(windows) * (windows.bucket_bits() / 2 + 3);
  };
  Windows best{kFewestWindows};
  for (u32 count = kFewestWindows; count <= kSeedWindows.count; count++) {
    if (cost({count}) < cost(best)) best = {count};
  }
  return best;
}

std::vector<Fr> scalars_of_entries(Windows windows) {
  std::vector<Fr> scalars;
  scalars.reserve(entries_of(windows));
  Fr step = Fr::one();
  for (u32 window = 0; window < windows.count; window++) {
    scalars.push_back(step);
    for (u32 entry = 1; entry < 1u << windows.bucket_bits(); entry++) {
      scalars.push_back(scalars.back() + step);
    }
    for (u32 bit = 0; bit < windows.width(window); bit++) step = step.doubled();
  }
  return scalars;
}

}  // namespace

size_t PointBuffers::bytes_for(size_t capacity) {
  return Arena::footprint(capacity * sizeof(Fr)) + Arena::footprint(capacity * sizeof(Xyzz<Fp2>)) +
         Arena::footprint(capacity * sizeof(Affine<Fp2>));
}

PointBuffers PointBuffers::take(Arena &arena, size_t capacity) {
  return {capacity, arena.take<Fr>(capacity), arena.take<u8>(capacity * sizeof(Xyzz<Fp2>)),
          arena.take<u8>(capacity * sizeof(Affine<Fp2>))};
}

template <class F>
size_t GeneratorTable<F>::bytes_for(size_t points) {
  return Arena::footprint(entries_of(windows_for(points)) * sizeof(Affine<F>)) +
         Arena::footprint(kSeedWindows.count * sizeof(Affine<F>));
}

template <class F>
GeneratorTable<F>::GeneratorTable(Device &device, size_t points, Arena &memory,
                                  const PointBuffers &buffers)
    : buffers_(buffers), windows_(windows_for(points)) {
  Affine<F> *table = memory.take<Affine<F>>(entries_of(windows_));
  Affine<F> *seed = memory.take<Affine<F>>(kSeedWindows.count);
  device.upload(seed, doublings<F>().data(), kSeedWindows.count * sizeof *seed);
  const std::vector<Fr> scalars = scalars_of_entries(windows_);
  for (size_t first = 0; first < scalars.size(); first += buffers.capacity) {
    const size_t count = lesser(buffers.capacity, scalars.size() - first);
    device.upload(buffers.scalars, &scalars[first], count * sizeof(Fr));
    queue_products(device, seed, kSeedWindows, buffers.scalars, count, false, table + first);
    device.wait();
  }
  table_ = table;
}

template <class F>
void GeneratorTable<F>::multiply(Device &device, const Fr *scalars, size_t count) const {
  queue_products(device, table_, windows_, scalars, count, true,
                 reinterpret_cast<Affine<F> *>(buffers_.points));
}

template <class F>
void GeneratorTable<F>::queue_products(Device &device, const Affine<F> *table, Windows windows,
                                       const Fr *scalars, size_t count, bool encoded,
                                       Affine<F> *out) const {
  Xyzz<F> *products = reinterpret_cast<Xyzz<F> *>(buffers_.products);
  device.run(MultiplyFixedBase<F>{{}, table, windows, scalars, products}, count);
  device.run(NormalizePoints<F>{{}, products, u32(count), encoded, out},
             divide_up(count, NormalizePoints<F>::kRun));
}

template class GeneratorTable<Fp>;
template class GeneratorTable<Fp2>;

}  // namespace g16
