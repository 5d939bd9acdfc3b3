#include "support/processors.hpp"

extern "C" size_t probe_processor_quota(const char *root) { return g16::processor_quota(root); }
