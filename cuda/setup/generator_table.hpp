#pragma once

#include "device/device.hpp"

namespace g16 {

// Device memory for some scalars on their way to being points of either group.
struct PointBuffers {
  size_t capacity;
  Fr *scalars;
  u8 *products, *points;

  static size_t bytes_for(size_t capacity);
  static PointBuffers take(Arena &arena, size_t capacity);
};

// Multiplies the generator of G1 or G2. The table grows with the number of points that it is for.
template <class F>
class GeneratorTable {
 public:
  static size_t bytes_for(size_t points);

  // Uses the queue, and waits for it.
  GeneratorTable(Device &device, size_t points, Arena &memory, const PointBuffers &buffers);

  // Queues the products of `count` scalars, none of them zero. They go to the buffers' points, as a
  // parameter file holds them.
  void multiply(Device &device, const Fr *scalars, size_t count) const;

 private:
  void queue_products(Device &device, const Affine<F> *table, Windows windows, const Fr *scalars,
                      size_t count, bool encoded, Affine<F> *out) const;

  PointBuffers buffers_;
  Windows windows_;
  const Affine<F> *table_;
};

}  // namespace g16
