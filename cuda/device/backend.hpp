#pragma once

#include "device/device.hpp"

namespace g16 {

// A kind of device. Indices are below `device_count()`.
class Backend {
 public:
  // At least 1, or else G16_ERROR_NO_DEVICE is thrown with the reason.
  virtual int device_count() const = 0;

  // Neither creates a context on the device.
  virtual g16_device_info describe(int index) const = 0;
  virtual std::unique_ptr<Device> open(int index) const = 0;

 protected:
  ~Backend() = default;
};

const Backend &cpu_backend();
const Backend &gpu_backend();

}  // namespace g16
