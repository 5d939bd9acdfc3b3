#pragma once

#include "device/device.hpp"

// A device with another's tuning, so that small inputs take the paths of large ones.
class RetunedDevice final : public g16::Device {
 public:
  RetunedDevice(g16::Device &inner, g16::Tuning tuning) : inner_(inner), tuning_(tuning) {
    set_additions(G16_ADDITIONS_OPEN);
  }

  g16::Tuning own_tuning() const override { return tuning_; }
  size_t free_bytes() override { return inner_.free_bytes(); }
  g16::Block allocate(size_t bytes) override { return inner_.allocate(bytes); }
  g16::Block allocate_host(size_t bytes) override { return inner_.allocate_host(bytes); }
  void upload(void *to, const void *from, size_t bytes) override { inner_.upload(to, from, bytes); }
  void fill(void *target, g16::u8 byte, size_t bytes) override { inner_.fill(target, byte, bytes); }
  void wait() override { inner_.wait(); }
  double seconds_for(const std::function<void()> &work) override {
    return inner_.seconds_for(work);
  }

  void upload_from(void *target, size_t bytes, const g16::Reader &read) override {
    inner_.upload_from(target, bytes, read);
  }

  void exclusive_sum(g16::u32 *values, g16::u32 count, g16::Arena spare) override {
    inner_.exclusive_sum(values, count, spare);
  }

  void download(void *target, const void *source, size_t bytes) override {
    inner_.download(target, source, bytes);
  }

 private:
  void launch(const g16::Kernel &kernel, g16::u32 indices) override { inner_.run(kernel, indices); }

  void sort_pairs(g16::PairBuffers &pairs, g16::u32 count, g16::u32 bits,
                  g16::Arena spare) override {
    inner_.sort(pairs, count, bits, spare);
  }

  g16::Device &inner_;
  g16::Tuning tuning_;
};
