#include "setup/secrets.hpp"

#include <cstring>

#include "support/wipe.hpp"

namespace g16 {
namespace {

G16_OUTLINE void derive(Secrets &secrets, u32 log_domain, const Entropy &entropy) {
  Fr &vanishing = secrets.h_scale;
  do {
    draw_secret(secrets.tau, entropy);
    vanishing = secrets.tau;
    for (u32 bit = 0; bit < log_domain; bit++) vanishing = vanishing.squared();
    vanishing = vanishing - Fr::one();
  } while (vanishing.is_zero());
  for (Fr *secret : {&secrets.alpha, &secrets.beta, &secrets.gamma, &secrets.delta}) {
    draw_secret(*secret, entropy);
  }
  secrets.gamma_inverse = secrets.gamma.inverse();
  secrets.delta_inverse = secrets.delta.inverse();
  secrets.h_scale = vanishing * secrets.delta_inverse;
  secrets.one = Fr::one();
  secrets.domain_inverse = Fr::from_plain({{Limb(1) << log_domain}}).inverse();
}

}  // namespace

void draw_secrets(Device &device, Secrets *target, u32 log_domain, const Entropy &entropy) {
  // Pinned memory goes to a GPU directly, and leaves no copy in a staging buffer.
  const Block memory = device.allocate_host(sizeof(Secrets));
  const auto wipe = [](Secrets *secrets) {
    explicit_bzero(secrets, sizeof *secrets);
    wipe_stack();
  };
  const std::unique_ptr<Secrets, decltype(wipe)> secrets(new (memory.get()) Secrets, wipe);
  derive(*secrets, log_domain, entropy);
  device.upload(target, secrets.get(), sizeof(Secrets));
}

}  // namespace g16
