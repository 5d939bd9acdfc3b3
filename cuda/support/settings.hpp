// The environment variables. An empty one counts as unset; a bad value throws an error naming it.
#pragma once

#include <cstddef>

namespace g16::settings {

int backend(int asked);             // PYSUPRASEAL_BACKEND, if `asked` is G16_BACKEND_DEFAULT
int additions();                    // PYSUPRASEAL_ADDITIONS, as one of G16_ADDITIONS
size_t memory_limit();              // PYSUPRASEAL_VRAM_LIMIT; 0 for none
double idle_seconds();              // PYSUPRASEAL_IDLE_SECONDS
double wait_seconds(double usual);  // PYSUPRASEAL_WAIT_SECONDS
bool profile();                     // PYSUPRASEAL_PROFILE
size_t host_threads();              // CUZK_GPU_THREADS; 0 for every CPU

}  // namespace g16::settings
