// What the two ways of sending events share. Rows are numbered from 0 in the order in which they
// are given.
#pragma once

#include <cstdint>
#include <functional>

#include "efda/v1/control.pb.h"
#include "feature/batch.h"

namespace efda::client {

struct Delivery {
  std::uint64_t sent = 0;
  std::uint64_t confirmed = 0;  // The leading rows whose fate is known.
  std::uint64_t refused = 0;    // Among those.
  std::uint64_t missed = 0;     // Among those: lost on the feed, because the daemon was down.
};

// The refusal's origin has the row's number. The daemon remembers only its latest refusals, so
// `Delivery::refused` may count more than were reported.
using OnRefusal = std::function<void(const v1::Refusal&)>;

class Sender {
 public:
  virtual ~Sender() = default;

  // Waits while the daemon's credit is used up. After an exception, only delivery() may be used.
  virtual void Send(const Batch& batch) = 0;

  // Waits until every row so far is confirmed.
  virtual void Flush() = 0;

  [[nodiscard]] const Delivery& delivery() const { return delivery_; }

 protected:
  Delivery delivery_;
};

}  // namespace efda::client
