#pragma once

#include <cstddef>
#include <functional>

namespace g16 {

// The size of the host pool: CUZK_GPU_THREADS at first use, or else the usable processors.
size_t host_threads();

// Calls `body` for each index below `count`, on the caller's thread and on up to `most_threads` - 1
// of the pool's. The first exception ends the loop and is thrown again here. Each thread then wipes
// the stack that `body` used, so it may handle secrets.
void parallel_for(size_t count, const std::function<void(size_t)> &body,
                  size_t most_threads = ~size_t(0));

}  // namespace g16
