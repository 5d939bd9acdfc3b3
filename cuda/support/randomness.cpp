#include "support/randomness.hpp"

#include <sys/random.h>

#include <cerrno>
#include <system_error>

#include "support/error.hpp"

namespace g16 {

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

void draw_secret(Fr &secret, const Entropy &entropy) {
  do {
    entropy(&secret, sizeof secret);
    secret.value.limb[Fr::Plain::kLimbs - 1] &= ~Limb(0) >> 1;
  } while (!secret.is_reduced() || secret.is_zero());
}

}  // namespace g16
