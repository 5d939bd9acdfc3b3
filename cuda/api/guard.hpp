// Where exceptions become errors.
#pragma once

#include <cstring>
#include <new>

#include "support/error.hpp"
#include "support/process.hpp"

namespace g16 {

template <class Body>
g16_error guarded(const Body &body) noexcept {
  try {
    if (forked_after_use()) {
      throw Error(G16_ERROR_ARGUMENT,
                  "the prover cannot be used in the child of a fork once the parent has used it; "
                  "start a new process instead");
    }
    body();
    return {G16_OK, nullptr};
  } catch (const Error &error) {
    return {error.code(), strdup(error.what())};
  } catch (const std::bad_alloc &) {
    return {G16_ERROR_MEMORY, strdup("out of host memory")};
  } catch (const std::exception &error) {
    return {G16_ERROR_INTERNAL, strdup(error.what())};
  } catch (...) {
    return {G16_ERROR_INTERNAL, strdup("an exception of unknown type")};
  }
}

// For functions that have no way to report.
template <class Body>
void silenced(const Body &body) noexcept {
  std::free(guarded(body).message);
}

template <class T>
T *required(T *pointer, const char *name) {
  if (!pointer) throw Error(G16_ERROR_ARGUMENT, name, " is null");
  return pointer;
}

template <size_t kWords>
void require_unused(const uint64_t (&reserved)[kWords]) {
  for (const uint64_t word : reserved) {
    if (word != 0) throw Error(G16_ERROR_ARGUMENT, "the options' reserved words are not zero");
  }
}

}  // namespace g16
