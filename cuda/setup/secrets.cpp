#include "setup/secrets.hpp"

#include <sys/random.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace g16 {
namespace {

// Uniform among the elements that are not zero.
void draw(Fr &secret, const Entropy &entropy) {
  do {
    entropy(&secret, sizeof secret);
    secret.value.limb[Fr::Plain::kLimbs - 1] &= ~Limb(0) >> 1;
  } while (!secret.is_reduced() || secret.is_zero());
}

G16_OUTLINE void derive(Secrets &secrets, u32 log_domain, const Entropy &entropy) {
  Fr &vanishing = secrets.h_scale;
  do {
    draw(secrets.tau, entropy);
    vanishing = secrets.tau;
    for (u32 bit = 0; bit < log_domain; bit++) vanishing = vanishing.squared();
    vanishing = vanishing - Fr::one();
  } while (vanishing.is_zero());
  for (Fr *secret : {&secrets.alpha, &secrets.beta, &secrets.gamma, &secrets.delta}) {
    draw(*secret, entropy);
  }
  secrets.gamma_inverse = secrets.gamma.inverse();
  secrets.delta_inverse = secrets.delta.inverse();
  secrets.h_scale = vanishing * secrets.delta_inverse;
  secrets.one = Fr::one();
  secrets.domain_inverse = Fr::from_plain({{Limb(1) << log_domain}}).inverse();
}

// Overwrites the frames of the call before it.
G16_OUTLINE void wipe_stack() {
  u8 frames[16 << 10];
  explicit_bzero(frames, sizeof frames);
}

}  // namespace

void system_entropy(void *out, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got = getrandom(static_cast<u8 *>(out) + done, bytes - done, 0);
    if (got >= 0) {
      done += got;
    } else if (errno != EINTR) {
      throw Error(G16_ERROR_INTERNAL, "the operating system gave no random bytes: ",
                  std::generic_category().message(errno));
    }
  }
}

void draw_secrets(Device &device, Secrets *target, u32 log_domain, const Entropy &entropy) {
  // Pinned memory goes to a GPU directly, and leaves no copy in a staging buffer.
  const Block memory = device.allocate_host(sizeof(Secrets));
  const auto wipe = [](Secrets *secrets) { explicit_bzero(secrets, sizeof *secrets); };
  const std::unique_ptr<Secrets, decltype(wipe)> secrets(new (memory.get()) Secrets, wipe);
  derive(*secrets, log_domain, entropy);
  wipe_stack();
  device.upload(target, secrets.get(), sizeof(Secrets));
}

}  // namespace g16
