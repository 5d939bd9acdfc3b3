/* What bindgen reads. It takes an enum whole, so the two codes that Rust names are picked here. */
#include <stdlib.h>

#include "groth16_cuda.h"

static const int OK = G16_OK;
static const int ERROR_ARGUMENT = G16_ERROR_ARGUMENT;
