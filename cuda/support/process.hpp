// Keeps the library's own threads safe across exit and fork.
#pragma once

namespace g16 {

// Held while a thread of ours uses a device without a caller waiting for it. At exit the CUDA
// runtime tears itself down, so exit first waits for these to end.
class BackgroundWork {
 public:
  BackgroundWork();
  ~BackgroundWork();
  BackgroundWork(const BackgroundWork &) = delete;
  BackgroundWork &operator=(const BackgroundWork &) = delete;

  // Look before starting, and often during long work.
  static bool exiting();
};

// Call once a back end is initialised, so that our exit handler runs before the runtime's.
void watch_exit_and_fork();

// True in the child of a process that had threads and devices. The child has neither.
bool forked_after_use();

}  // namespace g16
