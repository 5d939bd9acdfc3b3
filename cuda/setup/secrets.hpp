#pragma once

#include "device/device.hpp"
#include "support/randomness.hpp"

namespace g16 {

// Every scalar that a setup's kernels take by address. n is the domain's size.
struct Secrets {
  Fr tau, alpha, beta, gamma, delta;
  Fr gamma_inverse, delta_inverse;
  Fr h_scale;  // (tau^n - 1) / delta
  Fr one, domain_inverse;
};

// Draws them into device memory, and wipes the host's copy.
void draw_secrets(Device &device, Secrets *target, u32 log_domain, const Entropy &entropy);

}  // namespace g16
