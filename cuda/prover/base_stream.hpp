#pragma once

#include <deque>

#include "sharing/uploads.hpp"

namespace g16 {

// One pass over a query's bases, wherever the plan has them. Ranges are asked for in order, and
// those that stream take turns in the areas. The caller is done with an area before its next turn.
class BaseStream {
 public:
  BaseStream(Lease &lease, Uploads &uploads, Query query, std::vector<u8 *> areas, Arena &scratch);

  void request(Range range);

  // The oldest range that was requested.
  const u8 *next();

  // Throws unless all that came from the file was as at its first reading.
  void end_pass() const;

 private:
  struct Request {
    Range range;
    u8 *area;
    std::shared_future<void> arrived;
  };

  Device &device_;
  Uploads &uploads_;
  const Section *const section_;  // null if it has no points
  const u8 *const resident_;
  const size_t width_;
  const std::vector<u8 *> areas_;
  DecodeReport *const report_;
  std::deque<Request> requests_;
  size_t turn_ = 0;
  bool is_reporting_ = false;
};

}  // namespace g16
