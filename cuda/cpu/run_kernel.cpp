#include "cpu/run_kernel.hpp"

#include <cstring>
#include <vector>

#include "support/thread_pool.hpp"

namespace g16::cpu {
namespace {

// One thread, with a copy of the tile that stays in its cache.
struct SoloTeam {
  std::vector<Fr> tile;

  // In a setup, the values give the secrets away.
  ~SoloTeam() { explicit_bzero(tile.data(), tile.size() * sizeof(Fr)); }

  template <class Body>
  void for_each(u32 count, const Body &body) {
    for (u32 index = 0; index < count; index++) body(index);
  }

  const Fr &get(u32 slot) const { return tile[slot]; }
  void set(u32 slot, const Fr &value) { tile[slot] = value; }
};

template <bool kToCoefficients>
void run(const NttPass<kToCoefficients> &pass, u32 tiles) {
  parallel_for(tiles, [&](size_t tile) {
    SoloTeam team{std::vector<Fr>(size_t(1) << pass.tile_bits)};
    pass(u32(tile), team);
  });
}

template <class K>
void run(const K &kernel, u32 indices) {
  parallel_for(divide_up(indices, K::kHostGrain), [&](size_t part) {
    const size_t end = lesser<size_t>(indices, (part + 1) * K::kHostGrain);
    for (size_t index = part * K::kHostGrain; index < end; index++) kernel(u32(index));
  });
}

}  // namespace

void run_kernel(const Kernel &kernel, u32 indices) {
  const auto run_from = [&](const auto &family) {
    std::visit([&](const auto &chosen) { run(chosen, indices); }, family);
  };
  std::visit(run_from, kernel);
}

}  // namespace g16::cpu
