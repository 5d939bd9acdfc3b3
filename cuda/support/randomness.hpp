#pragma once

#include <functional>

#include "field/field.hpp"

namespace g16 {

// Fills memory with random bytes.
using Entropy = std::function<void(void *out, size_t bytes)>;

void system_entropy(void *out, size_t bytes);

// Uniform among the elements that are not zero. Drawn in place, so that it has no other copy.
void draw_secret(Fr &secret, const Entropy &entropy);

}  // namespace g16
